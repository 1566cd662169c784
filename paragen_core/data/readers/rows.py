"""The rows of a table, whatever file holds them."""

import csv
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from paragen_core.errors import UserError
from paragen_core.files import reading

Row = tuple[str, dict[str, Any]]
"""Where a row stands, for messages, and its cells by column."""

MAX_LINE_CHARACTERS = 10_000_000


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
    try:
        with reading(path), pq.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches() for row in batch.to_pylist())
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    except pa.ArrowInvalid as error:
        raise UserError(f"{path} is not a whole Parquet file: {error}") from None


_LINES_BEFORE_HEADER = 20


def delimited_rows(path: Path, is_header: Callable[[Sequence[str]], bool]) -> Iterator[Row]:
    """Cells stay text. The header is the first line that has the needed columns, and shows the delimiter."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    remaining = lines(path)
    header, delimiter, skipped = _find_header(path, remaining, is_header)
    # Spreadsheets quote cells in tab-separated files; most programs do not, and mean a quote as a quote.
    quoted = delimiter != "\t" or _quotes_are_syntax(path)
    reader = csv.reader(
        remaining,
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    place, usual_surplus = f"{path}, line {skipped + 1}", None
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and cells != header:
                # Some programs end every row with a delimiter. One row alone that does has split a text.
                surplus = max(0, len(cells) - len(header))
                usual_surplus = surplus if usual_surplus is None else usual_surplus
                unnamed = [
                    cell for i, cell in enumerate(cells) if i >= len(header) or (i and not header[i].strip())
                ]
                if surplus != usual_surplus or "".join(unnamed).strip():
                    raise UserError(
                        f"{place} has more cells than the header has names, or a row before it has. "
                        f"Put quotes around a text that holds {delimiter!r}."
                    )
                yield place, dict(zip(header, cells + [""] * len(header), strict=False))
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise UserError(f'{place} has an unmatched quote ({error}). Inside quotes, write " as "".') from None


def _quotes_are_syntax(path: Path) -> bool:
    try:
        return all(True for _ in csv.reader(lines(path), delimiter="\t", strict=True))
    except csv.Error:
        return False


def _find_header(
    path: Path, remaining: Iterator[str], is_header: Callable[[Sequence[str]], bool]
) -> tuple[list[str], str, int]:
    first = ""
    for number, line in zip(range(1, _LINES_BEFORE_HEADER + 1), remaining, strict=False):
        first = first or line.strip()
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(header):
                return header, delimiter, number
    raise UserError(
        f"{path} needs a header with a column `image` and a column `text`, but starts with {first[:80]!r}."
    )
