"""Parameters of the train stage."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from paragen_core.config.decoding import DecodingConfig
from paragen_core.config.model import ModelConfig
from paragen_core.config.schedule import Schedule
from paragen_core.config.section import Section

ScoreName = Literal["bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider", "cider_no_length"]


class ObjectiveConfig(Section):
    lambda_sentence: NonNegativeFloat = 5.0
    """Weight of the loss on when to stop."""
    lambda_word: PositiveFloat = 1.0
    """Weight of the loss on words."""


class SelectionConfig(DecodingConfig):
    scores: list[ScoreName] = Field(["meteor", "cider"], min_length=1)
    """The epoch with the highest mean of these validation scores is kept."""
    every: PositiveInt = 1
    """Validation is decoded and scored after this many epochs, and after the last."""


class TrainConfig(Schedule):
    max_sentences: PositiveInt | None = 6
    """Training paragraphs are cut to this many sentences. `null` cuts none."""
    max_words: PositiveInt = 30
    """Training sentences are cut to this many words."""
    model: ModelConfig = ModelConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    selection: SelectionConfig = SelectionConfig()
