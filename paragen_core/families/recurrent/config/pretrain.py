"""Parameters of the pretrain stage."""

from typing import Literal

from pydantic import Field, PositiveInt

from paragen_core.config.family_sections import PretrainSection, TrainingTexts
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.schedule import OptimizerConfig, RecurrentSchedule


class PretrainConfig(RecurrentSchedule, PretrainSection):
    implementation = "paragen_core.families.recurrent.training.word_model:pretrain"

    kind: str = "recurrent"
    """The family of models. A preset sets it."""
    texts: list[Literal["phrase", "caption", "unpaired"]] = Field([])
    """Training-split texts for the word model to learn from: region phrases, one-sentence captions,
    and paragraphs whose image is missing. `[]` means no transfer."""
    epochs: PositiveInt = 3
    """Passes over those texts."""
    batch_size: PositiveInt = 256
    """Sentences in a step."""
    max_words: PositiveInt = 50
    """Longer sentences are cut."""
    optimizer: OptimizerConfig = OptimizerConfig(learning_rate=2e-3, halve_every=None)

    @property
    def is_wanted(self) -> bool:
        return bool(self.texts)

    def check_against(self, texts: TrainingTexts) -> None:
        if self.texts and not set(self.texts) & set(texts.present):
            raise UserError(
                f"pretrain.texts asks for {' or '.join(self.texts)} texts, and the data has none. "
                "Train without transfer: -S 'pretrain.texts=[]'"
            )
