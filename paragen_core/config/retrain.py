"""Parameters of scheduled retraining. No stage reads them."""

from pydantic import NonNegativeFloat

from paragen_core.config.section import Section


class RetrainConfig(Section):
    margin: NonNegativeFloat | None = None
    """A new model must beat the champion's selection score by this much. `null` asks only that it is
    not measurably worse."""
