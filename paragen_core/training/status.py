"""How far a training has come."""

from dataclasses import dataclass, field

Epoch = dict[str, float]
"""What was measured in an epoch, by name."""
SELECTION = "val_selection"


@dataclass
class Status:
    step: int = 0
    steps: int = 0
    history: list[Epoch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
