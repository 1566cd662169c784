"""What every reader gives."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paragen_core.data.left_out import LeftOut
from paragen_core.errors import UserError
from paragen_core.text.sentences import has_words

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
TextKind = Literal["paragraph", "phrase", "caption", "unpaired"]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image's width and height."""

Unpack = Callable[[Path, bytes], object]
"""Is handed each picture that sits inside a container, with the path that stands for it in its record."""

MAX_TEXT_CHARACTERS = 100_000


@dataclass(frozen=True)
class Columns:
    """The user's choice, where the usual names do not settle it."""

    image: str | None = None
    text: str | None = None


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
    split_is_implied: bool = False
    """The split is read from a name on the way to the image, and stated nowhere."""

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
    left_out: LeftOut = field(default_factory=LeftOut)
    """Complete once `records` has been read."""
    official_splits: bool = False
    """Published validation and test splits are kept whole, even where they share a picture."""

    def with_words(self) -> Iterator[Record]:
        for record in self.records:
            if has_words(record.text):
                yield record
            else:
                self.left_out.add("texts without a word", record.image_id)
