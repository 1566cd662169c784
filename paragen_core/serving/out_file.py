"""A CSV or JSON Lines file of paragraphs, which grows row by row and can be taken up again."""

import csv
import fcntl
import io
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from paragen_core.data.readers.rows import JSON_LINES_SUFFIXES, MAX_LINE_CHARACTERS
from paragen_core.errors import UserError, some_of
from paragen_core.files import reading
from paragen_core.serving.listing import Entry, Listing
from paragen_core.spreadsheet import as_text

Cells = Mapping[str, Any]
_REMEDY = "Choose another file, or replace this one with --overwrite."


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _encoded(text: str) -> bytes:
    """A file's name need not be UTF-8."""
    return text.encode("utf-8", "backslashreplace")


def _as_cell(value: object) -> str:
    text = _json(value) if isinstance(value, list | dict) else "" if value is None else str(value)
    return as_text(_encoded(text).decode())


def _csv_line(values: Sequence[object]) -> str:
    # With every cell quoted, a row that was cut short shows it.
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(map(_as_cell, values))
    return line.getvalue()


def _read_csv(content: bytes) -> tuple[list[str], list[Cells], int]:
    """The header, the whole rows, and the bytes that these take."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = content.splitlines(keepends=True)
    is_open = not content.endswith(b"\n")
    # Only a last line that was cut short may end within a character.
    texts = (
        line.decode("utf-8-sig", "replace" if is_open and n == len(lines) else "strict")
        for n, line in enumerate(lines, 1)
    )
    reader, records, whole = csv.reader(texts, strict=True), list[list[str]](), 0
    try:
        for cells in reader:
            is_short = bool(records) and len(cells) < len(records[0]) and lines[whole].startswith(b'"')
            if not (is_open and reader.line_num == len(lines) and (is_short or content.endswith(b'",'))):
                records.append(cells)
                whole = reader.line_num
    except csv.Error as error:
        # Only whole rows end in CRLF. A quote that stays open over several of them is someone's slip.
        if not records or reader.line_num < len(lines) or b'"\r\n' in b"".join(lines[whole:]) or not is_open:
            raise ValueError(f"line {whole + 1}: {error}") from None
    header, *rows = records or [[]]
    return header, [dict(zip(header, row, strict=False)) for row in rows if row], sum(map(len, lines[:whole]))


def _read_json_lines(content: bytes) -> tuple[list[str], list[Cells], int]:
    rows: list[Cells] = []
    whole = 0
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        try:
            rows += [dict(json.loads(line))] if line.strip() else []
        except (ValueError, TypeError):
            if line.endswith((b"\n", b"\r")) or not line.startswith(b"{"):
                raise ValueError(f"line {number} is not a JSON object") from None
            break
        whole += len(line)
    return list(dict.fromkeys(name for row in rows for name in row)), rows, whole


class OutFile:
    def __init__(self, path: Path, file: BinaryIO, listing: Listing, added: Sequence[str], overwrite: bool):
        self._file, self._listing, self._is_csv = file, listing, path.suffix.lower() == ".csv"
        self._names = {name: _free(name, listing.columns) for name in added}
        self._header = [*listing.columns, *self._names.values()]
        self._rows: list[Cells] = []
        self._kept: int | None = 0
        """Bytes, until the first row is added. Nothing is changed before there is one."""
        self._lead = "\ufeff" + _csv_line(self._header) if self._is_csv else ""  # by which Excel knows UTF-8
        if not overwrite:
            self._take_up(path)

    def _take_up(self, path: Path) -> None:
        try:
            with reading(path):
                content = path.read_bytes()
                header, self._rows, kept = (_read_csv if self._is_csv else _read_json_lines)(content)
        except ValueError as error:
            raise UserError(f"{path} cannot be continued ({error}). Mend that. Or: {_REMEDY}") from None
        if not kept:
            return
        own = {self._stored(name): name for name in self._header}
        needed = own if self._is_csv else [self._listing.image_column, *self._names.values()]
        if lacking := [name for name in needed if name not in header]:
            raise UserError(f"{path} exists, and has no column {some_of(lacking)}. {_REMEDY}")
        self._header = [own.get(name, name) for name in header]
        self._kept, self._lead = kept, "" if content[:kept].endswith(b"\n") else "\n"

    def _stored(self, value: object) -> str:
        return _as_cell(value) if self._is_csv else value if isinstance(value, str) else _json(value)

    def lacking(self) -> set[Entry]:
        """Several entries may name one image, and a row's other cells may have been edited since."""
        entries, rows = self._listing.entries, self._rows
        for columns in (self._listing.columns, [self._listing.image_column]):
            names = [self._stored(name) for name in columns]
            keys = [tuple(self._stored(row.get(name)) for name in names) for row in rows]
            spare, unmatched = Counter(keys), []
            for entry in entries:
                if spare[key := tuple(self._stored(entry.cells.get(name)) for name in columns)]:
                    spare[key] -= 1
                else:
                    unmatched.append(entry)
            by_key = dict(zip(keys, rows, strict=True))
            entries, rows = unmatched, [by_key[key] for key in spare.elements()]
        return set(entries)

    def add(self, entry: Entry, added: Cells) -> None:
        row = entry.cells | {self._names[name]: value for name, value in added.items()}
        line = _csv_line([row.get(name) for name in self._header]) if self._is_csv else _json(row) + "\n"
        if self._kept is not None:
            self._file.truncate(self._kept)
            line, self._kept = self._lead + line, None
        self._file.write(_encoded(line))
        self._file.flush()


def _free(name: str, taken: Sequence[str]) -> str:
    return _free(f"new_{name}", taken) if name in taken else name


@contextmanager
def out_file(path: Path, listing: Listing, added: Sequence[str], overwrite: bool) -> Iterator[OutFile]:
    """`added` names the columns that follow the listing's own."""
    if path.suffix.lower() not in (".csv", *JSON_LINES_SUFFIXES):
        raise UserError(f"--out {path} must end in .csv or .jsonl.")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    with path.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another `paragen describe` is writing {path}. Wait for it.") from None
        try:
            yield OutFile(path, file, listing, added, overwrite)
        finally:
            if is_new and not file.tell():
                path.unlink()
