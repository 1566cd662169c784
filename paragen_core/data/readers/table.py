"""A table of image and text, with optional split and stars, whatever file holds it."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from paragen_core.data.readers.cells import answers_in, images_in, texts_in, turns_in
from paragen_core.data.readers.columns import NoColumnsError, nested_cells, plain, roles
from paragen_core.data.readers.delimited import delimited_rows, without_caption_number
from paragen_core.data.readers.json_files import json_table_rows
from paragen_core.data.readers.locating import ImageFinder, clean_reference
from paragen_core.data.readers.request import Request
from paragen_core.data.readers.rows import Row, content_suffix, is_json_lines, json_lines, lines, parquet_rows
from paragen_core.data.readers.split_names import split_named, split_on_the_way
from paragen_core.data.readers.spreadsheets import spreadsheet_rows
from paragen_core.data.records import SPLITS, Record, Split
from paragen_core.errors import UserError


def table_rows(path: Path, request: Request) -> Iterator[Row]:
    suffix = content_suffix(path)
    if suffix == ".parquet":
        return parquet_rows(path)
    if suffix == ".xlsx":
        return spreadsheet_rows(path, request.columns)
    if suffix in (".csv", ".tsv", ".txt"):
        return delimited_rows(path, request.columns)
    return json_lines(path) if is_json_lines(path) else json_table_rows(path, request.columns)


def is_stanford_copy(path: Path) -> bool:
    """A popular CSV copy of the Stanford paragraphs, which has their official splits."""
    header = next(lines(path), "") if content_suffix(path) == ".csv" else ""
    return {"imagename", "paragraph", "url", *SPLITS} <= set(map(plain, re.split("[,;]", header)))


def table_records(path: Path, rows: Iterable[Row], request: Request) -> Iterator[Record]:
    finder = ImageFinder(path.parent, request.root, split_on_the_way(path.relative_to(request.root).parts))
    for place, row in rows:
        cells = _by_role(path, (place, row), request)
        turns, where = turns_in(cells["text"]), place.removeprefix(f"{request.root}/")
        images = images_in(cells.get("image"), turns)
        texts = answers_in(turns) if turns else texts_in(cells["text"], place)
        if turns and not (len(images) == 1 and texts):
            request.left_out.add("conversations without one image and an answer", where)
            continue
        if not images and not "".join(texts).strip():
            request.left_out.add("rows with neither image nor text", where)
            continue
        reference, image = _located(images[0] if images else None, path, place, finder, request)
        for _ in images[1:]:
            request.left_out.add("images after a row's first", reference)
        for _ in texts[1:] if turns else ():
            request.left_out.add("answers after a conversation's first", reference)
        split, stars = _split(cells, place), parse_stars(cells.get("stars"), place)
        yield from (Record(reference, image, text, split, stars) for text in (texts[:1] if turns else texts))


def _by_role(path: Path, row: Row, request: Request) -> dict[str, Any]:
    place, cells = row
    if dotted := [name for name in vars(request.columns).values() if name and name not in cells]:
        cells = cells | {name: cell for name, cell in nested_cells(cells).items() if name in dotted}
    found = {role: cells[name] for role, name in roles(path, tuple(cells), request.columns).items()}
    # A conversation may name its image itself.
    if "text" not in found or not (
        "image" in found or (turns_in(found["text"]) and not request.columns.image)
    ):
        raise NoColumnsError(place, list(nested_cells(row[1])), request.columns)
    return found


def _located(
    image: object, path: Path, place: str, finder: ImageFinder, request: Request
) -> tuple[str, Path]:
    """The image's id and path. One inside a container has a path as if the container were a folder."""
    if isinstance(image, bytes):
        content, image = image, path / hashlib.sha256(image).hexdigest()[:16]
        request.unpack(image, content)
    if isinstance(image, Path):
        return posixpath.relpath(image, path.parent), image
    if not isinstance(image, str | int):
        raise UserError(f"{place} names no image. Give the path of one, or remove the row.")
    reference = clean_reference(without_caption_number(str(image)))
    return reference, finder.find(reference)


def _written(value: object) -> str:
    return "" if (written := str(value).strip().lower()) == "nan" or value is None else written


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
