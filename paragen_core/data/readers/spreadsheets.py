"""The rows of an Excel workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from paragen_core.data.readers.columns import NoColumnsError, is_header, roles
from paragen_core.data.readers.rows import LINES_BEFORE_HEADER, Row
from paragen_core.data.readers.split_names import split_named
from paragen_core.data.records import Columns
from paragen_core.errors import UserError, some_of
from paragen_core.files import reading

_MAX_UNPACKED_BYTES = 500_000_000


def spreadsheet_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """From the one sheet that has the needed columns, or from several that are named for splits."""
    import openpyxl

    try:
        with reading(path), zipfile.ZipFile(path) as archive:
            if (
                sum(m.file_size for m in archive.infolist() if m.filename.endswith(".xml"))
                > _MAX_UNPACKED_BYTES
            ):
                raise UserError(f"{path} holds over {_MAX_UNPACKED_BYTES:,} bytes of cells. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield from _rows(
                path, [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], columns
            )
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, ValueError, OSError) as error:
        raise UserError(f"{path} is not a whole .xlsx workbook ({error}). Save it again.") from None


def _cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, ["" if value is None else str(value) for value in row]


def _rows(path: Path, sheets: list[Any], columns: Columns) -> Iterator[Row]:
    tops = {sheet: list(islice(_cells(sheet), LINES_BEFORE_HEADER)) for sheet in sheets}
    headers = {
        sheet: found
        for sheet, top in tops.items()
        if (found := next((row for row in top if is_header(row[1], columns)), None))
    }
    if not headers:
        named = (list(filter(None, cells)) for top in tops.values() for _, cells in top)
        raise NoColumnsError(path, next((names for names in named if len(names) > 1), []), columns)
    if len(headers) > 1 and not all(split_named(sheet.title) for sheet in headers):
        raise UserError(
            f"{path} has tables in several sheets: {some_of(sheet.title for sheet in headers)}. "
            "Name each for its split, or hide all but one."
        )
    for sheet, (skipped, header) in headers.items():
        has_splits = "split" in roles(path, tuple(header), columns)
        split = {"split": sheet.title} if len(headers) > 1 and not has_splits else {}
        for number, cells in islice(_cells(sheet), skipped, None):
            if any(cell.strip() for cell in cells) and cells != header:
                row = dict(zip(header, cells + [""] * len(header), strict=False))
                yield f"{path}, row {number} of {sheet.title}", row | split
