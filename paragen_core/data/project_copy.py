"""Reading the data that lies in a project."""

import hashlib
from dataclasses import replace
from pathlib import Path

from paragen_core.config.prepare import COPY_FOLDER, FileSource
from paragen_core.data.left_out import LeftOut
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import Columns, Dataset
from paragen_core.files import read_json, write_json

_NOT_COPIED = ".left-out.json"


def note_left_out(copy: Path, left_out: LeftOut) -> None:
    """Files that were left out are not copied, so the copy alone could not count them."""
    if left_out.counts:
        reasons = sorted(left_out.counts)
        write_json(copy / _NOT_COPIED, {r: [left_out.counts[r], left_out.examples[r]] for r in reasons})


def read_project_data(root: Path, source: FileSource, unpacked: Path) -> Dataset:
    """In an order that the rows' does not change. Pictures inside containers become files in `unpacked`."""
    files: dict[Path, Path] = {}

    def unpack(place: Path, content: bytes) -> None:
        unpacked.mkdir(exist_ok=True)
        files[place] = unpacked / hashlib.sha256(content).hexdigest()
        files[place].write_bytes(content)

    path, note = root / source.path, root / COPY_FOLDER / _NOT_COPIED
    dataset = read_dataset(path, Columns(source.image_column, source.text_column), unpack)
    records = [replace(record, image=files.get(record.image, record.image)) for record in dataset.records]
    if path.is_relative_to(note.parent) and note.exists():
        for reason, (count, examples) in read_json(note).items():
            dataset.left_out.counts.setdefault(reason, count)
            dataset.left_out.examples.setdefault(reason, examples)
    records.sort(key=lambda record: (record.image_id, record.text, record.stars or 0, record.split or ""))
    return replace(dataset, records=records)
