"""Parameters of the pretrain stage."""

from typing import Literal

from pydantic import Field, PositiveInt

from paragen_core.config.schedule import OptimizerConfig, Schedule


class PretrainConfig(Schedule):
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
