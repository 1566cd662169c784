"""The tables that the prepare stage writes, and the views that later stages take of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from paragen_core.data.records import Record, Split, TextKind
from paragen_core.files import value_digest

IMAGES_FILE = "images.parquet"
TEXTS_FILE = "texts.parquet"
_TRAINING_LOOKS_FILE, _HELD_OUT_LOOKS_FILE = "training_pictures.parquet", "held_out_pictures.parquet"
_LOOK_SCHEMA = pa.schema({"digest": pa.string(), "split": pa.string(), "look": pa.binary()})
_TEXT_SCHEMA = pa.schema(
    {
        "image_id": pa.string(),
        "digest": pa.string(),
        "split": pa.string(),
        "kind": pa.string(),
        "text": pa.string(),
        "stars": pa.int8(),
        "box": pa.list_(pa.float32()),
        "facts": pa.list_(pa.string()),
    }
)


@dataclass(frozen=True, slots=True)
class Text:
    image_id: str
    digest: str
    """Empty where the image is not among the pictures."""
    split: Split
    kind: TextKind
    text: str
    stars: int | None
    box: Sequence[float] | None
    facts: Sequence[str] | None


@dataclass(frozen=True)
class Item:
    """An image, at one rating, with every paragraph that it is scored against."""

    name: str
    """The image's id. An image that has several ratings gets `@` and the stars after it."""
    image_id: str
    digest: str
    stars: int | None
    references: list[str]
    facts: Sequence[str] | None


@dataclass(frozen=True, slots=True)
class Picture:
    image_id: str
    digest: str
    """SHA-256 of the image file, or of the id where there is no file."""
    path: str
    """Within the project. Empty where there is no file."""


def write_tables(folder: Path, records: Sequence[Record], pictures: Mapping[str, Picture]) -> None:
    # Sorted and free of text, so that editing a paragraph leaves the features alone.
    pq.write_table(
        pa.Table.from_pylist([asdict(pictures[i]) for i in sorted(pictures)]), folder / IMAGES_FILE
    )
    columns = {name: [getattr(r, name) for r in records] for name in _TEXT_SCHEMA.names if name != "digest"}
    columns["digest"] = [pictures[r.image_id].digest if r.image_id in pictures else "" for r in records]
    pq.write_table(pa.table(columns, schema=_TEXT_SCHEMA), folder / TEXTS_FILE)


def write_looks(
    folder: Path, records: Sequence[Record], pictures: Mapping[str, Picture], looks: Mapping[str, bytes]
) -> None:
    rows = sorted({(pictures[r.image_id].digest, r.split, looks.get(r.image_id, b"")) for r in records})
    for name, splits in (_TRAINING_LOOKS_FILE, ["train"]), (_HELD_OUT_LOOKS_FILE, ["val", "test"]):
        members = [dict(zip(_LOOK_SCHEMA.names, row, strict=True)) for row in rows if row[1] in splits]
        pq.write_table(pa.Table.from_pylist(members, _LOOK_SCHEMA), folder / name)


def data_version(records: Sequence[Record], pictures: Mapping[str, Picture]) -> str:
    """Follows from the examples, and not from their order or their files' names."""

    def digest(r: Record) -> str:
        picture = pictures[r.image_id].digest if r.image_id in pictures else ""
        return value_digest([picture, r.split, r.kind, r.text, r.stars, r.box, r.facts])

    return value_digest(sorted(map(digest, records)))[:24]


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def pictures(self) -> dict[str, Picture]:
        """By image id."""
        return {
            row["image_id"]: Picture(**row) for row in pq.read_table(self.folder / IMAGES_FILE).to_pylist()
        }

    @property
    def training_pictures(self) -> Path:
        """A record of them, with no text, for `seen.trained_on`."""
        return self.folder / _TRAINING_LOOKS_FILE

    def looks(self, split: Split) -> dict[str, bytes]:
        """By digest, for the pictures that have a file."""
        path = self.training_pictures if split == "train" else self.folder / _HELD_OUT_LOOKS_FILE
        rows = pq.read_table(path).to_pylist()
        return {row["digest"]: row["look"] for row in rows if row["split"] == split and row["look"]}

    def texts(self, split: Split, kinds: Sequence[TextKind] = ("paragraph",)) -> list[Text]:
        wanted = [("split", "=", split), ("kind", "in", list(kinds))]
        return [Text(**row) for row in pq.read_table(self.folder / TEXTS_FILE, filters=wanted).to_pylist()]

    def items(self, split: Split) -> list[Item]:
        """In an order that follows from content alone, so that two runs' resamples can be paired."""
        texts = self.texts(split)
        ratings = Counter(image_id for image_id, _ in {(text.image_id, text.stars) for text in texts})
        items: dict[str, Item] = {}
        for text in texts:
            name = text.image_id if ratings[text.image_id] == 1 else f"{text.image_id}@{text.stars or ''}"
            item = items.setdefault(name, Item(name, text.image_id, text.digest, text.stars, [], text.facts))
            item.references.append(text.text)
        return sorted(items.values(), key=lambda i: (i.digest, sorted(i.references), i.stars or 0))
