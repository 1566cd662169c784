"""Parameters of the evaluate stage."""

from pydantic import Field, NonNegativeInt

from paragen_core.config.section import Section


class EvaluateConfig(Section):
    seed: NonNegativeInt = 0
    """Seeds the bootstrap and the controls."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap resamples of the images, for the 95% intervals."""
