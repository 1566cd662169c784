"""Parameters that pretraining and training share."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from paragen_core.config.section import Precision, Section


class OptimizerConfig(Section):
    learning_rate: PositiveFloat = 1e-4
    """Adam's first learning rate."""
    topic_rate_limit: PositiveFloat | None = 5e-4
    """The highest first rate for the layers outside the word RNN. Faster, they saturate the word RNN,
    which then ignores the image."""
    halve_every: PositiveInt | None = 5
    """The rate is halved after this many epochs, again and again. `null` keeps it."""
    weight_decay: NonNegativeFloat = 0.0
    """Decoupled weight decay."""
    clip_norm: PositiveFloat | None = None
    """The gradient is scaled down to this norm."""


class Schedule(Section):
    seed: NonNegativeInt = 0
    """Seeds the first weights, the order of examples and dropout."""
    epochs: PositiveInt = 25
    """Passes over the training examples."""
    batch_size: PositiveInt = 64
    """Examples in a step, over all workers together."""
    min_steps: PositiveInt = 1
    """Batches shrink until an epoch has this many steps, since a few steps cannot learn small data."""
    precision: Precision = "float32"
    """Of the word RNN's matrix products. `bfloat16` is faster on hardware that has it, and slower on any
    other. Weights stay float32."""
    optimizer: OptimizerConfig = OptimizerConfig()

    @property
    def last_epoch(self) -> int:
        return self.epochs

    def batch_size_for(self, examples: int) -> int:
        return max(1, min(self.batch_size, examples // self.min_steps))

    def learning_rate(self, epoch: int) -> float:
        """Epochs count from 1."""
        halve_every = self.optimizer.halve_every
        return self.optimizer.learning_rate / (1 << ((epoch - 1) // halve_every if halve_every else 0))
