"""Making a project: a git and DVC repository with the pipeline, its parameters and its data."""

import fcntl
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from paragen.tasks.project.data_import import copy_source, read_source
from paragen.tasks.project.folder import FORMAT, PROJECT_FILE, Project
from paragen.tasks.project.programs import git_identity, output_of
from paragen_core.config.family import family_of
from paragen_core.config.keys import assign, flatten
from paragen_core.config.params import (
    Document,
    apply_assignments,
    read_assignments,
    write_document,
    write_out_in_full,
)
from paragen_core.config.prepare import COPY_FOLDER, PrepareConfig
from paragen_core.config.presets import starting_document
from paragen_core.data.records import Columns
from paragen_core.errors import UserError
from paragen_core.progress import log

TEMPLATES = {
    "dvc.yaml": "dvc.yaml.in",
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}
INPUT_FOLDERS = ("data", "features")
SMALL_DATA = 1000
"""Up to this many texts, a larger model still trains within the hour on two cores."""
_UNFINISHED = ".paragen-init"
_SIGNS_OF_USE = (".paragen", "outputs")


def first_params(preset: str | None, has_data: bool, assignments: Sequence[str] = ()) -> Document:
    document = starting_document(preset, has_data)
    if has_data:
        document["prepare"]["source"] = {"kind": "files", "path": "data"}
    write_out_in_full(document)
    apply_assignments(document, assignments)
    return write_out_in_full(document).model_dump()


def create_project(
    folder: Path,
    preset: str | None,
    data: Path | None,
    assignments: Sequence[str],
    columns: Columns | None = None,
) -> None:
    """`folder` may hold the user's own files, which are left alone. Ignore files are added to."""
    folder = folder.resolve()
    chosen = {role: name for role, name in vars(columns or Columns()).items() if name is not None}
    if chosen and data is None:
        raise UserError(f"--{next(iter(chosen))}-column names a column of your data. Give --data too.")
    if folder.is_file():
        raise UserError(f"{folder} is a file. Choose a folder.")
    named = [
        f"prepare.source.{role}_column={json.dumps(n, ensure_ascii=False)}" for role, n in chosen.items()
    ]
    document = first_params(preset, data is not None, ["prepare.split_by=picture", *named, *assignments])
    with _making(folder):
        source = read_source(data, PrepareConfig.model_validate(document["prepare"])) if data else None
        _write_templates(folder)
        if source:
            document["prepare"]["source"]["path"] = copy_source(source, folder)
            if source.survey.lacks_validation and not any("val_from_train" in a for a in assignments):
                log.info("The data has no validation images, so prepare.val_from_train is set.")
                document["prepare"]["val_from_train"] = True
            if source.survey.texts_with_images <= SMALL_DATA:
                _suit_small_data(document, assignments)
        write_document(folder / "params.yaml", document)
        # Last, since it is what makes the folder a project.
        name = re.sub(r"[^\w-]+", "-", folder.name).strip("-") or "paragen"
        write_document(folder / PROJECT_FILE, {"format": FORMAT, "name": name})
        tracked = [PROJECT_FILE, "params.yaml", *TEMPLATES, *INPUT_FOLDERS]
        output_of(folder, "git", "add", "--", *tracked)
        if output_of(folder, "git", "diff", "--cached", "--name-only", "--", *tracked):
            message = "Start a paragen project"
            output_of(folder, "git", *git_identity(folder), "commit", "-q", "-m", message, "--", *tracked)
        if source:
            Project(folder, folder).note_data_source(source.path)


def _suit_small_data(document: Document, assignments: Sequence[str]) -> None:
    chosen = dict(flatten(dict(read_assignments(assignments))))
    # A revision belongs to the model that it was chosen for.
    if not chosen.keys() & {"extract.model", "extract.revision"}:
        for key, value in family_of(document["extract"]).on_small_data.items():
            log.info(f"The data has at most {SMALL_DATA:,} texts, so {key} is {value}.")
            assign(document, key, value)


@contextmanager
def _making(folder: Path) -> Iterator[None]:
    """Leaves nothing after a failure. After a kill it leaves a mark, by which the next `init` starts anew."""
    is_new, mark = not folder.exists(), folder / _UNFINISHED
    folder.mkdir(parents=True, exist_ok=True)
    with mark.open("a+", encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another `paragen init` is making {folder}. Wait for it.") from None
        if file.tell() and not any((folder / name).exists() for name in _SIGNS_OF_USE):
            _clear_unfinished(folder, made_repository=".git" in mark.read_text("utf-8").split())
        own = [PROJECT_FILE, "params.yaml", "dvc.yaml", ".dvc", *_SIGNS_OF_USE, *INPUT_FOLDERS]
        if taken := [name for name in own if (folder / name).exists()]:
            mark.unlink()
            raise UserError(f"{folder} already holds {', '.join(taken)}. Choose another folder.")
        own += [name for name in (".git", *TEMPLATES) if not (folder / name).exists()]
        print(*own, file=file, flush=True)
        try:
            yield
        except BaseException:
            _remove([folder] if is_new else [folder / name for name in own])
            raise
        finally:
            mark.unlink(missing_ok=True)


def _clear_unfinished(folder: Path, made_repository: bool) -> None:
    """Only what `init` writes: the user may have added files since."""
    names = [PROJECT_FILE, "params.yaml", "dvc.yaml", ".dvc", COPY_FOLDER, f"{COPY_FOLDER}.dvc"]
    names += [f"{name}/{file}" for name in INPUT_FOLDERS for file in (".gitkeep", ".gitignore")]
    _remove([*(folder / name for name in names), *(folder.glob(".git/*.lock") if made_repository else ())])
    for name in INPUT_FOLDERS:
        with suppress(OSError):
            (folder / name).rmdir()


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _write_templates(folder: Path) -> None:
    for name in (".dvc", *INPUT_FOLDERS):
        (folder / name).mkdir(parents=True)
    for name in INPUT_FOLDERS:
        (folder / name / ".gitkeep").touch()
    output_of(folder, "git", "init", "-q")
    for name, template in TEMPLATES.items():
        content = (files("paragen") / "template" / template).read_bytes()
        with (folder / name).open("ab") as file:
            if content not in (folder / name).read_bytes():
                file.write(b"\n" * bool(file.tell()) + content)
