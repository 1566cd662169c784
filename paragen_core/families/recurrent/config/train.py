"""Parameters of the train stage."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from paragen_core.config.schedule import Schedule
from paragen_core.config.section import Section
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.fine_tuning import FineTuningConfig
from paragen_core.families.recurrent.config.model import ModelConfig

ScoreName = Literal["bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider", "cider_no_length"]


class ObjectiveConfig(Section):
    lambda_sentence: NonNegativeFloat = 5.0
    """Weight of the loss on when to stop."""
    lambda_word: PositiveFloat = 1.0
    """Weight of the loss on words."""
    lambda_kl: NonNegativeFloat = 1.0
    """Weight of a VAE's KL term."""
    kl_warm_up: NonNegativeInt = 3
    """Epochs over which that weight rises from zero."""
    free_nats: NonNegativeFloat = 5.0
    """An example's KL costs nothing up to this, so that the model does not learn to ignore z."""


class SelectionConfig(DecodingConfig):
    scores: list[ScoreName] = Field(["meteor", "cider"], min_length=1)
    """The epoch with the highest mean of these validation scores is kept."""
    every: PositiveInt = 1
    """Validation is decoded and scored after this many epochs, after the last, and after each of
    fine-tuning."""


class TrainConfig(Schedule):
    epochs: NonNegativeInt = 25
    """Passes over the training examples. 0 is for the methods that use no network."""
    texts: Literal["paragraph", "caption", "phrase"] = "paragraph"
    """What the model learns to write. Captions and region phrases are for Krause's baselines."""
    borrow_images: bool = False
    """Also learn from training paragraphs whose image is missing, on images adapted from similar ones."""
    max_sentences: PositiveInt | None = 6
    """Training paragraphs are cut to this many sentences. `null` cuts none."""
    max_words: PositiveInt = 30
    """Training sentences are cut to this many words."""
    model: ModelConfig = ModelConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    fine_tuning: FineTuningConfig = FineTuningConfig()
    selection: SelectionConfig = SelectionConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.texts != "paragraph" and (not self.model.flat or self.fine_tuning.epochs):
            raise ValueError(f"a {self.texts} model needs model.flat=true and fine_tuning.epochs=0")
        if self.texts != "paragraph" and self.borrow_images:
            raise ValueError("only paragraphs can borrow images; set borrow_images to false")
        if self.fine_tuning.epochs and not self.epochs:
            raise ValueError("fine-tuning needs a trained model; raise epochs")
        return self

    @property
    def last_epoch(self) -> int:
        return self.epochs + self.fine_tuning.epochs

    def learning_rate(self, epoch: int) -> float:
        return self.fine_tuning.learning_rate if epoch > self.epochs else super().learning_rate(epoch)

    def is_candidate(self, epoch: int) -> bool:
        """Whether this epoch is scored, and so may be the one that is kept."""
        if self.fine_tuning.epochs:
            # The critics' first epoch leaves the generator as it was.
            return epoch == self.last_epoch or epoch > self.epochs + bool(self.fine_tuning.reward.critics)
        return epoch == self.last_epoch or epoch % self.selection.every == 0
