"""Parameters of the training loop."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from paragen_core.config.section import Section


class OptimizerSection(Section):
    learning_rate: PositiveFloat = 1e-4
    """Adam's highest learning rate."""
    weight_decay: NonNegativeFloat = 0.0
    """Decoupled weight decay."""
    clip_norm: PositiveFloat | None = None
    """The gradient is scaled down to this norm."""


class Schedule(Section):
    seed: NonNegativeInt = 0
    """Seeds the first weights, the order of examples and dropout."""
    epochs: NonNegativeInt = 25
    """Passes over the training examples. 0 trains nothing."""
    batch_size: PositiveInt = 64
    """Examples in a step, over all workers together."""
    min_steps: PositiveInt = 1
    """Batches shrink until an epoch has this many steps, since a few steps cannot learn small data."""
    batch_parts: PositiveInt = 1
    """Each worker adds up its gradient over this many parts of its share of a batch, to save memory."""
    optimizer: OptimizerSection = OptimizerSection()

    @property
    def last_epoch(self) -> int:
        return self.epochs

    def batch_size_for(self, examples: int) -> int:
        return max(1, min(self.batch_size, examples // self.min_steps))
