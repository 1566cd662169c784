"""Making a project: a git and DVC repository with the pipeline, its parameters and its data."""

import re
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from paragen.tasks.project.data_import import import_data
from paragen.tasks.project.folder import FORMAT, PROJECT_FILE
from paragen.tasks.project.programs import git_identity, output_of
from paragen_core.config.params import Document, apply_assignments, write_document, write_out_in_full
from paragen_core.config.presets import starting_document
from paragen_core.errors import UserError

TEMPLATES = {
    "dvc.yaml": "dvc.yaml.in",
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}
INPUT_FOLDERS = ("data", "features")


def first_params(preset: str | None, has_data: bool, assignments: Sequence[str] = ()) -> Document:
    document = starting_document(preset, has_data)
    if has_data:
        document["prepare"]["source"] = {"kind": "files", "path": "data"}
    write_out_in_full(document)
    apply_assignments(document, assignments)
    return write_out_in_full(document).model_dump()


def create_project(folder: Path, preset: str | None, data: Path | None, assignments: Sequence[str]) -> None:
    """`folder` may hold the user's own files, which are left alone. Ignore files are added to."""
    folder = folder.resolve()
    document = first_params(preset, data is not None, assignments)
    own = [PROJECT_FILE, "params.yaml", "dvc.yaml", ".dvc", ".paragen", "outputs", *INPUT_FOLDERS]
    if folder.is_file():
        raise UserError(f"{folder} is a file. Choose a folder.")
    if taken := [name for name in own if (folder / name).exists()]:
        raise UserError(f"{folder} already holds {', '.join(taken)}. Choose another folder.")
    is_new = not folder.exists()
    own += [name for name in (".git", *TEMPLATES) if not (folder / name).exists()]
    try:
        _write_files(folder)
        if data is not None:
            document["prepare"]["source"]["path"] = import_data(data, folder)
        write_document(folder / "params.yaml", document)
        tracked = [PROJECT_FILE, "params.yaml", *TEMPLATES, *INPUT_FOLDERS]
        output_of(folder, "git", "add", "--", *tracked)
        output_of(
            folder,
            "git",
            *git_identity(folder),
            "commit",
            "-q",
            "-m",
            "Start a paragen project",
            "--",
            *tracked,
        )
    except BaseException:
        for path in [folder] if is_new else [folder / name for name in own]:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        raise


def _write_files(folder: Path) -> None:
    for name in (".dvc", *INPUT_FOLDERS):
        (folder / name).mkdir(parents=True)
    for name in INPUT_FOLDERS:
        (folder / name / ".gitkeep").touch()
    output_of(folder, "git", "init", "-q")
    for name, template in TEMPLATES.items():
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(
                "\n" * bool(file.tell()) + (files("paragen") / "template" / template).read_text("utf-8")
            )
    name = re.sub(r"[^\w-]+", "-", folder.name).strip("-") or "paragen"
    write_document(folder / PROJECT_FILE, {"format": FORMAT, "name": name})
