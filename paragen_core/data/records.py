"""What every reader gives."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paragen_core.errors import UserError

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
TextKind = Literal["paragraph", "phrase", "caption", "unpaired"]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image's width and height."""

MAX_TEXT_CHARACTERS = 100_000


@dataclass(frozen=True, slots=True)
class Record:
    """One text about one image."""

    image_id: str
    image: Path
    text: str
    split: Split | None = None
    stars: int | None = None
    kind: TextKind = "paragraph"
    box: Box | None = None
    facts: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if re.search("[\ud800-\udfff]", self.text):
            raise UserError(f"The text of {self.image_id} holds half of an emoji. Remove it.")
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"The text of {self.image_id} has {len(self.text):,} characters, "
                f"and the limit is {MAX_TEXT_CHARACTERS:,}. Shorten or remove it."
            )


@dataclass(frozen=True)
class Dataset:
    format: str
    records: Iterable[Record]
    """The paragraphs. May be read only once, like `extra`."""
    files: Sequence[Path] = ()
    """Every file that the texts and splits come from."""
    extra: Iterable[Record] = ()
    """Phrases and captions to pretrain on. Their images are not needed."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Counts by reason, complete once `records` has been read."""
    official_splits: bool = False
    """Published splits are kept as they are, even where they share an image."""
