"""The rows of a table, whatever file holds them."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from paragen_core.errors import UserError
from paragen_core.files import reading

Row = tuple[str, dict[str, Any]]
"""Where a row stands, for messages, and its cells by column."""

MAX_LINE_CHARACTERS = 10_000_000
LINES_BEFORE_HEADER = 20
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")


def content_suffix(path: Path) -> str:
    """`.json` for `a.json`, `a.json.gz` and `a.json.zip`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked as it is read."""
    try:
        with reading(path):
            if path.suffix.lower() == ".zip":
                with zipfile.ZipFile(path) as archive:
                    names = [n for n in archive.namelist() if not n.startswith("__MACOSX") and n[-1] != "/"]
                    if len(names) != 1:
                        raise UserError(f"{path} holds {len(names)} files. Unpack it, and give the folder.")
                    with archive.open(names[0]) as member:
                        yield member
            else:
                with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                    yield file  # type: ignore[misc]
    except (EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is damaged or cut short ({error}). Download or copy it again.") from error


def lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise UserError(
                    f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters."
                )
            yield line


def is_json_lines(path: Path) -> bool:
    """Named so, and not one list."""
    return content_suffix(path) in JSON_LINES_SUFFIXES and not next(lines(path), "").lstrip().startswith("[")


def json_lines(path: Path, parse: Callable[[str], Any] = json.loads) -> Iterator[Row]:
    for number, line in enumerate(lines(path), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            row = parse(line)
        except (ValueError, SyntaxError, RecursionError) as error:
            raise UserError(f"{place} is not valid JSON: {error}.") from None
        if not isinstance(row, dict):
            raise UserError(f"{place} must be one JSON object.")
        yield place, row


def parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with reading(path), pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            rows = (row for batch in file.iter_batches(32) for row in batch.to_pylist())
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    except pa.ArrowInvalid as error:
        raise UserError(f"{path} is not a whole Parquet file: {error}") from None
