"""Copying a data set into a project and under DVC. The source is only ever read."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from paragen.tasks.project.programs import output_of
from paragen_core.config.params import read_params
from paragen_core.config.prepare import COPY_FOLDER, PrepareConfig
from paragen_core.data.project_copy import note_left_out
from paragen_core.data.readers.locating import copy_of_absolute
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import Columns, Dataset
from paragen_core.data.survey import Survey
from paragen_core.errors import UserError
from paragen_core.files import reading
from paragen_core.progress import tracked


@dataclass(frozen=True)
class Source:
    path: Path
    dataset: Dataset
    survey: Survey


def read_source(path: Path, config: PrepareConfig) -> Source:
    path, survey = Path(os.path.abspath(path.expanduser())), Survey()  # noqa: PTH100
    named = config.source
    columns = Columns(named.image_column, named.text_column) if named.kind == "files" else None
    dataset = read_dataset(path, columns, survey.unpack)
    for record in dataset.with_words():
        survey.note(record)
    if not survey.splits:
        raise UserError(f"{path} holds no texts. Check that it is the right file.")
    if not (survey.present or survey.packed or config.missing_images == "keep"):
        raise UserError(
            f"{path} comes with no image: {'; '.join(survey.findings())}. "
            "With precomputed features in their place, add -S prepare.missing_images=keep"
        )
    survey.report(dataset.left_out)
    return Source(path, dataset, survey)


def _copies(source: Source) -> tuple[Path, dict[Path, Path]]:
    """The folder that the copy stands for, and each file's place within the copy.

    Only files that the data set uses are taken: a table may lie in a folder full of other things.
    """
    folder, present = source.path if source.path.is_dir() else source.path.parent, source.survey.present
    absolute = {path for path, image_id in present.items() if Path(image_id) == path}
    relative = [*source.dataset.files, *(path for path in present if path not in absolute)]
    base = Path(os.path.commonpath([folder, *relative]))
    places = {path: path for path in relative} | {path: copy_of_absolute(folder, path) for path in absolute}
    return base, {path: place.relative_to(base) for path, place in places.items()}


def copy_source(source: Source, root: Path) -> str:
    """Replaces the project's copy, and gives the value of prepare.source.path."""
    base, copies = _copies(source)
    target, draft = root / COPY_FOLDER, root / ".dvc" / "tmp" / "import"
    shutil.rmtree(draft, ignore_errors=True)
    for path, place in tracked(copies.items(), len(copies), "copying data"):
        (draft / place).parent.mkdir(parents=True, exist_ok=True)
        with reading(path):
            shutil.copyfile(path, draft / place)
    note_left_out(draft, source.dataset.left_out)
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)
    output_of(root, "dvc", "add", COPY_FOLDER)
    return (COPY_FOLDER / source.path.relative_to(base)).as_posix()


def import_data(source: Path, root: Path) -> str:
    """Reads `source` as the project's parameters say, and copies it."""
    return copy_source(read_source(source, read_params(root / "params.yaml").prepare), root)
