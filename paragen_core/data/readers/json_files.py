"""Large JSON files, read one entry at a time."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import ijson
import numpy as np

from paragen_core.data.readers.columns import is_header
from paragen_core.data.readers.locating import is_image_name
from paragen_core.data.readers.rows import MAX_LINE_CHARACTERS, Row, json_lines, open_bytes
from paragen_core.data.readers.split_names import split_named
from paragen_core.data.records import Columns
from paragen_core.errors import UserError

MAX_DEPTH = 100
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class _Bounded:
    """Watches what passes to the parser, whose cost is the square of the depth, and of a string's length."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path, self._file = path, file
        self._depth, self._in_string, self._since_quote, self._escape = 0, False, 0, b""

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        bare = (self._escape + chunk).replace(b"\\\\", b"..").replace(b'\\"', b"..")
        if not chunk:
            return chunk
        codes = np.frombuffer(bare, np.uint8)
        quoted = np.logical_xor.accumulate(codes == ord('"')) ^ self._in_string
        depths = self._depth + np.cumsum(_STEPS[codes] * ~quoted, dtype=np.int32)
        self._depth, self._in_string = int(depths[-1]), bool(quoted[-1])
        self._escape = b"\\" * bare.endswith(b"\\")
        self._since_quote = 0 if b'"' in bare else self._since_quote + len(chunk)
        if depths.max() > MAX_DEPTH:
            raise UserError(f"{self._path} nests lists or objects beyond the limit of {MAX_DEPTH}.")
        if self._in_string and self._since_quote > MAX_LINE_CHARACTERS:
            raise UserError(f"{self._path} holds a string over the limit of {MAX_LINE_CHARACTERS:,} bytes.")
        return chunk


@contextmanager
def _open_json(path: Path) -> Iterator[_Bounded]:
    try:
        with open_bytes(path) as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            yield _Bounded(path, file)
    except ijson.JSONError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise UserError(f"{path} is not valid JSON in UTF-8: {cause.splitlines()[0]}") from None


def json_values(path: Path, key: str = "") -> Iterator[Any]:
    """The entries of the list that is the whole file, or that stands under `key`."""
    with _open_json(path) as file:
        yield from ijson.items(file, f"{key}.item" if key else "item", use_float=True)


def json_rows(path: Path, key: str = "") -> Iterator[Row]:
    return _as_rows(json_values(path, key), path, key)


def json_objects(path: Path) -> Iterator[Row]:
    """The file's one object, or its several."""
    with _open_json(path) as file:
        yield from _as_rows(ijson.items(file, "", multiple_values=True, use_float=True), path, "")


def _as_rows(values: Iterator[Any], path: Path, key: str) -> Iterator[Row]:
    for number, row in enumerate(values, 1):
        place = f"{path}, entry {number}" + (f" of `{key}`" if key else "")
        if not isinstance(row, dict):
            raise UserError(f"{place} must be a JSON object.")
        yield place, row


def json_table_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """A list of rows, alone or under a key; an object of rows by image; or JSON Lines."""
    keys = first_keys(path)
    if any(key.startswith("item.") for key in keys):
        yield from json_rows(path)
    elif keys and all(map(is_image_name, keys)):
        with _open_json(path) as file:
            for image, cells in ijson.kvitems(file, "", use_float=True):
                yield (
                    f"{path}, {image}",
                    (cells if isinstance(cells, dict) else {"text": cells}) | {"image": image},
                )
    elif lists := _lists_of_rows(path):
        if not all(map(split_named, lists)):
            fitting = (key for key in lists if is_header(list(next(json_rows(path, key))[1]), columns))
            yield from json_rows(path, next(fitting, lists[0]))
            return
        for key in lists:
            yield from ((place, {"split": key} | cells) for place, cells in json_rows(path, key))
    else:
        yield from json_lines(path)


def _lists_of_rows(path: Path) -> list[str]:
    """The keys that hold lists of objects, in a file of one object."""
    lists: dict[str, None] = {}
    ended = False
    with _open_json(path) as file:
        for prefix, event, _ in ijson.parse(file, multiple_values=True):
            if ended:
                return []
            if event == "start_map" and prefix.endswith(".item") and prefix.count(".") == 1:
                lists[prefix.removesuffix(".item")] = None
            ended = event == "end_map" and not prefix
    return list(lists)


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
