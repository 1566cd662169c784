"""Parameters that pretraining and training share."""

import math

from pydantic import PositiveFloat, PositiveInt

from paragen_core.config.schedule import OptimizerSection, Schedule
from paragen_core.config.section import Precision


class OptimizerConfig(OptimizerSection):
    topic_rate_limit: PositiveFloat | None = 5e-4
    """The highest first rate for the layers outside the word RNN. Faster, they saturate the word RNN,
    which then ignores the image."""
    halve_every: PositiveInt | None = 5
    """The rate is halved after this many epochs, again and again. `null` keeps it."""

    def rates(self, epoch: int) -> tuple[float, float]:
        """Of the word RNN, and of the other layers. Epochs count from 1."""
        rate = self.learning_rate / (1 << ((epoch - 1) // self.halve_every if self.halve_every else 0))
        return rate, min(rate, (self.topic_rate_limit or math.inf) * (rate / self.learning_rate))


class RecurrentSchedule(Schedule):
    precision: Precision = "float32"
    """Of the word RNN's matrix products. `bfloat16` is faster on hardware that has it, and slower on any
    other. Weights stay float32."""
    optimizer: OptimizerConfig = OptimizerConfig()
