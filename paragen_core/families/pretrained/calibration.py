"""What a model's answers are worth. Models differ widely in how readily they say yes.

docs/best.md says how these were fitted.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Signs:
    """What each adds to the log odds that a sentence is true."""

    base: float
    likelihood: float
    evidence: float
    whole: float
    colour: float
    counting: float
    further: float


@dataclass(frozen=True)
class Calibration:
    signs: Signs
    surest: float
    """A surer answer about a whole sentence tells no more."""
    slope: float = 1.0
    shift: float = 0.0
    """Both put its log odds that a thing is there on the default model's scale."""


DEFAULT = Calibration(Signs(1.94, 0.17, 0.15, 0.4, 0.5, -0.87, -0.86), surest=0.88)
"""Of SmolVLM-256M."""
_OF_500M = Calibration(Signs(0.65, 0.16, 0.18, 0.88, 0.36, -0.7, -1.1), surest=0.99, slope=2.4, shift=-3.3)


def calibration_of(settings: Any) -> Calibration:
    """By the model's architecture and width, since a copy in a folder has lost its name."""
    is_500m = (settings.model_type, settings.get_text_config().hidden_size) == ("smolvlm", 960)
    return _OF_500M if is_500m else DEFAULT
