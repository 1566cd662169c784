"""WebDataset's tar files, in which the members of one name are a row."""

import json
import posixpath
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paragen_core.data.readers.folders import TEXT_ENDINGS
from paragen_core.data.readers.locating import is_image_name
from paragen_core.data.readers.request import Request
from paragen_core.data.readers.rows import MAX_LINE_CHARACTERS, Row, open_bytes
from paragen_core.errors import UserError

_MAX_PICTURE_BYTES = 400_000_000


def shard_rows(path: Path, request: Request) -> Iterator[Row]:
    """Nothing is extracted under the names that the archive gives."""
    pictures: dict[str, Path] = {}
    cells: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, content in _members(path, request):
        key, _, ending = name.rpartition(".")
        if is_image_name(name):
            pictures[key] = path / name
            request.unpack(pictures[key], content)
            continue
        try:
            text = content.decode("utf-8-sig")
            cells[key] |= json.loads(text) if ending == "json" else {ending: text.strip()}
        except (ValueError, TypeError, RecursionError) as error:
            raise UserError(f"{path}: {name} is not UTF-8 text, or not a JSON object ({error}).") from None
    for key in sorted(pictures.keys() | cells.keys()):
        if key not in pictures:
            request.left_out.add("text files without an image", f"{path.name}/{key}")
        elif key not in cells:
            request.left_out.add("images without a text file", f"{path.name}/{key}")
        else:
            text_file = next(({"text": cells[key][e]} for e in TEXT_ENDINGS if e in cells[key]), {})
            yield f"{path}, {key}", cells[key] | text_file | {request.columns.image or "image": pictures[key]}


def _members(path: Path, request: Request) -> Iterator[tuple[str, bytes]]:
    endings = (*TEXT_ENDINGS, "json", request.columns.text)
    try:
        with open_bytes(path) as file, tarfile.open(fileobj=file, mode="r|") as archive:
            for member in archive:
                name = posixpath.normpath(f"/{member.name}").lstrip("/")
                wanted = is_image_name(name) or name.rpartition(".")[2] in endings
                if wanted and member.isfile() and not posixpath.basename(name).startswith("."):
                    limit = _MAX_PICTURE_BYTES if is_image_name(name) else MAX_LINE_CHARACTERS
                    if member.size > limit:
                        raise UserError(f"{path}: {name} is over the limit of {limit:,} bytes. Remove it.")
                    if content := archive.extractfile(member):
                        yield name, content.read()
    except tarfile.TarError as error:
        raise UserError(f"{path} is damaged or cut short ({error}). Download or copy it again.") from None
