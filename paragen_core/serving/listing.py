"""What `describe` is given: images, folders of them, or a table that names them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paragen_core.data.readers.cells import images_in
from paragen_core.data.readers.columns import IMAGE_COLUMNS, NoColumnsError, roles
from paragen_core.data.readers.locating import ImageFinder, image_files
from paragen_core.data.readers.request import Request
from paragen_core.data.readers.rows import JSON_LINES_SUFFIXES, Row, content_suffix
from paragen_core.data.readers.table import parse_stars, table_rows
from paragen_core.data.records import Columns
from paragen_core.errors import UserError
from paragen_core.spreadsheet import as_text

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", *JSON_LINES_SUFFIXES)


@dataclass(frozen=True, eq=False)
class Entry:
    image: Path
    cells: dict[str, Any]
    """What stands before its paragraph in a file of results."""
    place: str = ""
    """In its table, for messages."""


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    columns: list[str]
    image_column: str
    stars_column: str | None = None
    faults: Sequence[str] = ()
    """About the rows that give no entry."""

    def stars(self, entry: Entry) -> int | None:
        return parse_stars(entry.cells.get(self.stars_column), entry.place) if self.stars_column else None


def read_listing(paths: Sequence[Path], image_column: str | None, seen_from: Path | None) -> Listing:
    """`seen_from` is the folder of the results, if they are kept. Each image is then listed once."""
    if len(paths) == 1 and not paths[0].is_dir() and content_suffix(paths[0]) in _TABLE_SUFFIXES:
        return _table(paths[0], image_column)
    if image_column:
        raise UserError("--image-column names a column of a table. Give one table, and no other path.")
    images = []
    for path in paths:
        if not (found := image_files(path) if path.is_dir() else [path]):
            raise UserError(f"{path} holds no images.")
        images += found
    entries = [Entry(image, {"image": _reference(image, seen_from or Path())}) for image in images]
    if seen_from:
        entries = list({entry.cells["image"]: entry for entry in entries}.values())
    return Listing(entries, ["image"], "image")


def _reference(image: Path, folder: Path) -> str:
    """Relative, as in any data set, and spelt so that a spreadsheet's guard leaves it alone."""
    name = Path(os.path.relpath(image, folder)).as_posix()
    return name if as_text(name) == name and name == name.lstrip() else f"./{name}"


def _table(path: Path, chosen: str | None) -> Listing:
    rows, found = _rows(path, chosen)
    finder, entries, faults = ImageFinder(path.parent), [], []
    for place, cells in rows:
        image = next(iter(images_in(cells.get(found["image"]), [])), None)
        if isinstance(image, bytes):
            raise UserError(f"{path} holds the pictures themselves. Give a table that names their files.")
        try:
            if image is None:
                raise UserError("it names no image")
            entries.append(Entry(finder.find(str(image)), cells, place))
        except UserError as fault:
            faults.append(f"{place}: {fault}")
    return Listing(entries, _names(rows), found["image"], found.get("stars"), faults)


def _names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for _, cells in rows for name in cells))


def _rows(path: Path, chosen: str | None) -> tuple[list[Row], dict[str, str]]:
    """With the column of each role."""
    for name in [chosen] if chosen else IMAGE_COLUMNS:
        # The readers know a header by its image and its text, and here there need be no text.
        columns = Columns(name, name)
        with suppress(NoColumnsError):
            rows = list(table_rows(path, Request(path.parent, columns)))
            if "image" in (found := roles(path, tuple(_names(rows)), columns)):
                return rows, found
    raise UserError(
        f"{path} has no rows with a column `{chosen or 'image'}`. Name the right one with --image-column."
    )
