"""Large JSON files, read one entry at a time."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import ijson

from paragen_core.data.readers.rows import Row, open_bytes
from paragen_core.errors import UserError


@contextmanager
def _open_json(path: Path) -> Iterator[IO[bytes]]:
    try:
        with open_bytes(path) as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            yield file
    except ijson.JSONError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise UserError(f"{path} is not valid JSON in UTF-8: {cause.splitlines()[0]}") from None


def json_values(path: Path, key: str = "") -> Iterator[Any]:
    """The entries of the list that is the whole file, or that stands under `key`."""
    with _open_json(path) as file:
        yield from ijson.items(file, f"{key}.item" if key else "item", use_float=True)


def json_rows(path: Path, key: str = "") -> Iterator[Row]:
    for number, row in enumerate(json_values(path, key), 1):
        place = f"{path}, entry {number}" + (f" of `{key}`" if key else "")
        if not isinstance(row, dict):
            raise UserError(f"{place} must be a JSON object.")
        yield place, row


def first_keys(path: Path) -> set[str]:
    """Keys that tell the format: of the first object, and as `images.KEY`, of its first image.

    The keys of a list's first entry are given as `item.KEY`.
    """
    keys: set[str] = set()
    with _open_json(path) as file:
        for prefix, event, value in ijson.parse(file, multiple_values=True):
            if event == "map_key" and prefix in ("", "item", "images.item"):
                keys.add(f"{prefix.removesuffix('.item')}.{value}".lstrip("."))
            if event == "end_map" and prefix in ("", "item", "images.item"):
                break
    return keys


def need(row: Row, key: str, kind: type | tuple[type, ...] = str) -> Any:
    place, cells = row
    if not isinstance(cells.get(key), kind):
        found = f"is {str(cells[key])[:40]!r}, of the wrong type" if key in cells else "is missing"
        raise UserError(f"{place}: `{key}` {found}.")
    return cells[key]
