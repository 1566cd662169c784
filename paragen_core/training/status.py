"""How far a training has come. Its first worker writes this file, and the driver follows it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from paragen_core.files import read_json, write_json

Epoch = dict[str, float]
"""What was measured in an epoch, by name."""
SELECTION = "val_selection"
STATUS_FILE = "status.json"


@dataclass
class Status:
    step: int = 0
    steps: int = 0
    history: list[Epoch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / STATUS_FILE
        return cls(**read_json(path)) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        write_json(folder / STATUS_FILE, asdict(self))
