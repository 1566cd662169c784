"""Parameters of the train stage."""

import math
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from paragen_core.config.coupling import CouplingConfig
from paragen_core.config.family_sections import TrainingTexts, TrainSection
from paragen_core.config.schedule import OptimizerSection
from paragen_core.config.section import Section
from paragen_core.config.selection import SelectionSection
from paragen_core.families.pretrained.config.decoding import DecodingConfig

Prompt = Annotated[str, Field(min_length=1, max_length=2000)]


class AdapterConfig(Section):
    rank: PositiveInt = 16
    """Of LoRA's matrices, on every linear layer of the language model."""
    alpha: PositiveFloat = 32.0
    """They count `alpha / rank` times."""


class ModelConfig(Section):
    prompt: Prompt = "Describe this image in a paragraph."
    """What the model is asked, in training and ever after."""
    stars: bool = False
    """Also read a rating of one to five stars. Every training text must have one."""
    rating_prompt: Prompt = Field(
        "Write a customer's review that gives this {stars} of 5 stars.", pattern=r"\{stars\}"
    )
    """Takes the place of `prompt` for a model that reads stars."""
    adapter: AdapterConfig | None = AdapterConfig()
    """`null` trains the whole language model, and wants a learning rate near 0.00003."""
    coupling: CouplingConfig | None = None
    """The papers' sentence RNN and coupling unit steer the model, with one topic before each sentence."""


class ObjectiveConfig(Section):
    lambda_sentence: NonNegativeFloat = 1.0
    """Weight of the loss on when to stop. Equal lambdas give a language model's usual loss."""
    lambda_word: PositiveFloat = 1.0
    """Weight of the loss on words."""


class SelectionConfig(SelectionSection, DecodingConfig):
    """Decoding is plain here, which is quick."""


class TrainConfig(TrainSection):
    implementation = "paragen_core.families.pretrained.training:training"
    uses_networks = True

    kind: str = "pretrained"
    """The family of models. A preset sets it."""
    epochs: NonNegativeInt = 1
    """Passes over the training examples. The rate falls to zero over them. 0 trains nothing."""
    min_examples: PositiveInt = 1200
    """With fewer examples, an epoch shows each of them again, up to three times in all."""
    batch_size: PositiveInt = 8
    """Examples in a step, over all workers together."""
    min_steps: PositiveInt = 40
    """Batches shrink until an epoch has this many steps, since a few steps cannot learn small data."""
    optimizer: OptimizerSection = OptimizerSection(learning_rate=6e-4, clip_norm=100.0)
    selection: SelectionConfig = SelectionConfig(scores=["coverage"], images=64)
    max_sentences: PositiveInt | None = None
    """Training paragraphs are cut to this many sentences. `null` cuts none."""
    max_tokens: PositiveInt = 256
    """Training paragraphs are cut to this many of the model's tokens."""
    model: ModelConfig = ModelConfig()
    objective: ObjectiveConfig = ObjectiveConfig()

    @property
    def model_name(self) -> str:
        trained = "steered" if self.model.coupling else "fine-tuned"
        return (trained if self.epochs else "zero-shot") + "-stars" * self.model.stars

    @property
    def reads_stars(self) -> bool:
        return self.model.stars

    def canonical(self) -> dict[str, Any]:
        coupling = self.model.coupling
        return {
            **self.model_dump(exclude={"model": {"coupling"}}),
            "coupling": coupling and coupling.canonical(),
        }

    def repeats_for(self, examples: int) -> int:
        return min(3, math.ceil(self.min_examples / examples))

    def check_against(self, texts: TrainingTexts) -> None:
        if self.model.stars and self.epochs:
            texts.need_ratings("paragraph", "train.model.stars")
