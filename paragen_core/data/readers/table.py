"""A plain table of image and text, with optional split and stars."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from paragen_core.data.readers.locating import ImageFinder, clean_reference
from paragen_core.data.readers.rows import (
    Row,
    content_suffix,
    delimited_rows,
    json_lines,
    lines,
    parquet_rows,
)
from paragen_core.data.records import SPLITS, Dataset, Record, Split
from paragen_core.errors import UserError

# The first name wins outright; two of the others are ambiguous.
_COLUMN_NAMES: dict[str, tuple[str, ...]] = {
    "image": (
        "image",
        "filename",
        "imagepath",
        "imagename",
        "imagefile",
        "filepath",
        "path",
        "file",
        "img",
        "photo",
    ),
    "text": ("text", "paragraph", "caption", "description", "review", "reviewtext"),
    "split": ("split", "set", "subset", "partition"),
    "stars": ("stars", "rating", "starrating"),
    "train": ("train", "training", "istrain"),
    "val": ("val", "valid", "validation", "isval", "isvalid"),
    "test": ("test", "testing", "istest"),
}
_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_header(names: Sequence[str]) -> bool:
    return all(any(_plain(name) in _COLUMN_NAMES[role] for name in names) for role in ("image", "text"))


@cache
def _columns(path: Path, names: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for role, known in _COLUMN_NAMES.items():
        found = [n for n in names if _plain(n) == role] or [n for n in names if _plain(n) in known]
        if len(found) > 1:
            raise UserError(
                f"{path}: the {role} could be in {' or '.join(found)}. Name one of them `{role}`."
            )
        if found:
            columns[role] = found[0]
    return columns


def read_table(path: Path) -> Dataset:
    suffix = content_suffix(path)
    if suffix == ".parquet":
        rows = parquet_rows(path)
    elif suffix in (".csv", ".tsv", ".txt"):
        rows = delimited_rows(path, lambda names: is_header(names) and bool(_columns(path, tuple(names))))
    else:
        rows = json_lines(path)
    return Dataset("table", table_records(path, rows), [path])


def is_stanford_copy(path: Path) -> bool:
    """A popular CSV copy of the Stanford paragraphs, which has their official splits."""
    header = next(lines(path), "") if content_suffix(path) == ".csv" else ""
    return {"imagename", "paragraph", "url", *SPLITS} <= set(map(_plain, re.split("[,;]", header)))


def table_records(path: Path, rows: Iterable[Row]) -> Iterator[Record]:
    finder = ImageFinder(path.parent)
    for place, row in rows:
        cells = {role: row[name] for role, name in _columns(path, tuple(row)).items()}
        if "image" not in cells or "text" not in cells:
            raise UserError(f"{place} needs an `image` and a `text`, but has: {', '.join(row)}.")
        image, text = cells["image"], "" if cells["text"] is None else cells["text"]
        if not isinstance(image, str | int) or not str(image).strip():
            raise UserError(f"{place} names no image. Give the path of one, or remove the row.")
        reference = clean_reference(str(image))
        split, stars = _split(cells, place), parse_stars(cells.get("stars"), place)
        for one_text in text if isinstance(text, list) else [text]:
            if not isinstance(one_text, str):
                raise UserError(f"{place}: the text is {one_text!r}. Write it as a string.")
            yield Record(reference, finder.find(reference), one_text, split, stars)


def _written(value: object) -> str:
    return "" if value is None or value != value else str(value).strip().lower()


def split_named(name: str) -> Split | None:
    return _SPLIT_NAMES.get(name.lower())


def parse_split(value: object, place: str) -> Split | None:
    if (name := _written(value)) and not split_named(name):
        raise UserError(f"{place}: the split is {name!r}. Write train, val or test.")
    return split_named(name)


def _split(cells: Mapping[str, Any], place: str) -> Split | None:
    if named := parse_split(cells.get("split"), place):
        return named
    flags = {split: _written(cells[split]) for split in SPLITS if split in cells}
    marked = [split for split, flag in flags.items() if flag not in ("", "false", "0", "no")]
    if len(marked) == 1 and flags[marked[0]] in ("true", "1", "yes"):
        return marked[0]
    if not any(flags.values()):
        return None
    if not marked and "train" not in flags:  # such as a lone is_valid column
        return "train"
    raise UserError(f"{place}: of the columns for {', '.join(flags)}, exactly one must be true.")


def parse_stars(value: object, place: str) -> int | None:
    if not (written := _written(value)):
        return None
    if not re.fullmatch(r"[1-5]([.,]0{1,2})?", written):
        raise UserError(f"{place}: the rating is {value!r}. Write a whole number from 1 to 5, or nothing.")
    return int(written[0])
