"""The rows of CSV and its kin."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from paragen_core.data.readers.columns import NoColumnsError, is_header, roles
from paragen_core.data.readers.locating import is_image_name
from paragen_core.data.readers.rows import LINES_BEFORE_HEADER, MAX_LINE_CHARACTERS, Row, lines
from paragen_core.data.records import Columns
from paragen_core.errors import UserError

_DELIMITERS = ",;\t|"


def without_caption_number(reference: str) -> str:
    """Flickr8k writes a.jpg#0, a.jpg#1 and so on."""
    name = re.sub(r"#\d+$", "", reference)
    return name if is_image_name(name) else reference


def delimited_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """Cells stay text. The header is the first line that has the needed columns, and shows the delimiter."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    header, delimiter, skipped = _find_header(path, columns)
    image_at, text_at = (header.index(roles(path, tuple(header), columns)[r]) for r in ("image", "text"))
    # Spreadsheets quote cells in tab-separated files; most programs do not, and mean a quote as a quote.
    quoted = delimiter != "\t" or _quotes_are_syntax(path)
    reader = csv.reader(
        islice(lines(path), skipped, None),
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
                if len(cells) <= max(image_at, text_at):
                    raise UserError(
                        f"{place} has {len(cells)} of the header's {len(header)} cells. "
                        f"Add the {delimiter!r} that it lacks, or remove the row."
                    )
                if _holds_rows(cells[text_at], delimiter, image_at, cells[image_at]):
                    raise UserError(
                        f'{place} opens a quote that swallows the rows below. Write a text\'s own " as "", '
                        "with quotes around the text."
                    )
                yield place, dict(zip(header, cells + [""] * len(header), strict=False))
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise UserError(f'{place} has an unmatched quote ({error}). Inside quotes, write " as "".') from None


def _holds_rows(text: str, delimiter: str, image_at: int, image: str) -> bool:
    """Whether a later line of `text` names an image where a row would."""
    rows = (line.split(delimiter) for line in text.splitlines()[1:] if delimiter in line)
    names = (without_caption_number(row[image_at].strip()) for row in rows if len(row) > image_at)
    bare_ids = delimiter == "\t" and not is_image_name(image)
    return any(is_image_name(name) or (bare_ids and name.isalnum()) for name in names)


def _quotes_are_syntax(path: Path) -> bool:
    try:
        return all(True for _ in csv.reader(lines(path), delimiter="\t", strict=True))
    except csv.Error:
        return False


def _find_header(path: Path, columns: Columns) -> tuple[Sequence[str], str, int]:
    """The names, the delimiter, and how many lines come before the rows."""
    first: list[tuple[list[str], str]] = []
    for number, line in enumerate(islice(lines(path), LINES_BEFORE_HEADER), 1):
        readings = [
            (next(csv.reader([line], delimiter=d, skipinitialspace=True), []), d) for d in _DELIMITERS
        ]
        for header, delimiter in readings:
            if is_header(header, columns):
                return header, delimiter, number
        first = first or [reading for reading in readings if len(reading[0]) > 1]
    for cells, delimiter in first:
        if len(cells) == 2 and is_image_name(without_caption_number(cells[0])) and columns == Columns():
            return ["image", "text"], delimiter, 0
    raise NoColumnsError(path, max((cells for cells, _ in first), key=len, default=[]), columns)
