"""Parameters that pretraining and training share."""

import math
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from paragen_core.config.schedule import OptimizerSection, Schedule
from paragen_core.config.section import Precision


class OptimizerConfig(OptimizerSection):
    topic_rate_limit: PositiveFloat | None = 5e-4
    """The highest first rate for the layers outside the word RNN. Faster, they saturate the word RNN,
    which then ignores the image."""
    halve_every: PositiveInt | None = 5
    """The rate is halved after this many epochs, again and again. `null` keeps it."""
    cool_down: float = Field(0.0, ge=0, le=1)
    """Over this last share of the steps, the rate falls evenly to zero."""

    def rates(self, epoch: int, done: float) -> tuple[float, float]:
        """Of the word RNN, and of the other layers. Epochs count from 1; `done` is a share of the steps."""
        rate = self.learning_rate / (1 << ((epoch - 1) // self.halve_every if self.halve_every else 0))
        rate *= min(1, (1 - done) / self.cool_down) if self.cool_down else 1
        return rate, min(rate, (self.topic_rate_limit or math.inf) * (rate / self.learning_rate))


class RecurrentSchedule(Schedule):
    precision: Precision | Literal["auto"] = "float32"
    """Of the word RNN's matrix products. `bfloat16` is faster on hardware that has it, and slower on any
    other, so `auto` chooses by the hardware. Weights stay float32."""
    optimizer: OptimizerConfig = OptimizerConfig()
