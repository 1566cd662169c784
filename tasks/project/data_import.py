"""Copying a data set into a project and under DVC. The source is only ever read."""

import os
import shutil
from pathlib import Path

from paragen.tasks.project.programs import output_of
from paragen_core.config.params import read_document, write_document
from paragen_core.config.prepare import DATA_FOLDER
from paragen_core.data.readers.locating import copy_of_absolute
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.errors import UserError
from paragen_core.files import reading
from paragen_core.progress import tracked

_COPY = f"{DATA_FOLDER}/source"


def _copies(source: Path) -> tuple[Path, dict[Path, Path]]:
    """The folder that the copy stands for, and each file's place within the copy.

    Only files that the data set uses are taken: a table may lie in a folder full of other things.
    """
    dataset = read_dataset(source)
    images = {record.image: record for record in dataset.records}
    if not images:
        raise UserError(f"{source} holds no texts. Check that it is the right file.")
    present = {path: record for path, record in images.items() if os.path.isfile(path)}  # noqa: PTH113
    folder = source if source.is_dir() else source.parent
    absolute = {path for path, record in present.items() if Path(record.image_id) == path}
    relative = [*dataset.files, *(path for path in present if path not in absolute)]
    base = Path(os.path.commonpath([folder, *relative]))
    places = {path: path for path in relative} | {
        p: copy_of_absolute(dataset.files[0].parent, p) for p in absolute
    }
    return base, {path: place.relative_to(base) for path, place in places.items()}


def import_data(source: Path, root: Path) -> str:
    """Replaces the project's copy, and gives the value of prepare.source.path."""
    source = Path(os.path.abspath(source.expanduser()))  # noqa: PTH100
    base, copies = _copies(source)
    target, draft = root / _COPY, root / ".dvc" / "tmp" / "import"
    shutil.rmtree(draft, ignore_errors=True)
    for path, place in tracked(copies.items(), len(copies), "copying data"):
        (draft / place).parent.mkdir(parents=True, exist_ok=True)
        with reading(path):
            shutil.copyfile(path, draft / place)
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)
    output_of(root, "dvc", "add", _COPY)
    pointer = read_document(root / f"{_COPY}.dvc")
    pointer["meta"] = {"source": str(source)}
    write_document(root / f"{_COPY}.dvc", pointer)
    return (_COPY / source.relative_to(base)).as_posix()


def recorded_source(root: Path) -> Path | None:
    pointer = root / f"{_COPY}.dvc"
    source = read_document(pointer).get("meta", {}).get("source") if pointer.exists() else None
    return Path(source) if source else None
