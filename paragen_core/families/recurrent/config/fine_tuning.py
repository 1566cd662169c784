"""Parameters of the epochs that learn from rewards, after those that learn from the texts."""

from typing import Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from paragen_core.config.section import Section


class RewardConfig(Section):
    cider: NonNegativeFloat = 1.0
    """Weight of CIDEr against the image's training paragraphs."""
    cider_no_length: NonNegativeFloat = 0.0
    """Weight of length-free CIDEr."""
    bleu_4: NonNegativeFloat = 0.0
    """Weight of BLEU-4."""
    critics: NonNegativeFloat = 0.0
    """Weight of the critics' belief that a person wrote the paragraph. Above 0, training is adversarial."""

    @model_validator(mode="after")
    def _rewards_something(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("every weight is zero; raise one of them")
        return self


class FineTuningConfig(Section):
    epochs: NonNegativeInt = 0
    """Policy-gradient passes after `train.epochs`. The epoch that is kept is then one of these."""
    learning_rate: PositiveFloat = 1e-4
    """Adam's rate in these epochs."""
    samples: int = Field(4, ge=2, le=64)
    """Paragraphs drawn for each example. Each is compared with the mean reward of the others."""
    temperature: PositiveFloat = 1.0
    """Of those draws. Critics need less than 1: only then do draws have the faults of what is written."""
    reward: RewardConfig = RewardConfig()
    likelihood: NonNegativeFloat = 0.1
    """Weight of the ordinary loss, which keeps the prose fluent."""
    critic_rate: PositiveFloat = 2e-3
    """The critics' learning rate."""
    critic_captions: bool = False
    """The sentence critic also takes the data's one-sentence captions as real."""
