"""What a reader is told besides its file."""

from dataclasses import dataclass, field
from pathlib import Path

from paragen_core.data.left_out import LeftOut
from paragen_core.data.records import Columns, Unpack


@dataclass(frozen=True)
class Request:
    root: Path
    """The folder of the whole data set."""
    columns: Columns
    unpack: Unpack = lambda place, content: None
    left_out: LeftOut = field(default_factory=LeftOut)
