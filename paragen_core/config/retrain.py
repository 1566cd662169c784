"""Parameters of scheduled retraining. No stage reads them."""

from pydantic import Field, NonNegativeFloat

from paragen_core.config.section import Section


class RetrainConfig(Section):
    tolerance: float = Field(0.1, ge=0, lt=1)
    """The champion's recipe on other data must be shown to lose less than this share of the champion's
    selection score."""
    margin: NonNegativeFloat | None = None
    """A new model must also beat the champion's selection score by this many points."""
    max_data_loss: float = Field(0.2, ge=0, le=1)
    """A round stops if its source has lost more than this share of the champion's images or paragraphs."""
    approval: bool = False
    """A model that passes the gate waits until someone approves or refuses it."""
    push: bool = False
    """Push each round's git tag, and the data and outputs that it needs, to the project's remotes."""
