"""Bringing a project of an earlier release up to today's format. The user's own edits stay."""

import os
import shutil
from pathlib import Path

from paragen.tasks.project.folder import FORMAT, PROJECT_FILE, Project
from paragen_core.config.params import read_document, write_document
from paragen_core.config.prepare import COPY_FOLDER
from paragen_core.files import replacing
from paragen_core.progress import log

_FORMAT_1_KEYS = ("train.model.cell", "train.model.hidden_size", "train.model.word_layers")


def migrate(project: Project) -> None:
    """Each step can be repeated, and the format is raised last, so an interruption does no harm."""
    _take_source_out_of_git(project)
    description = read_document(project.root / PROJECT_FILE)
    if description["format"] == FORMAT:
        return
    _update_pipeline(project.root / "dvc.yaml")
    _stop_linking(project.root)
    description["format"] = FORMAT
    write_document(project.root / PROJECT_FILE, description)
    log.info(f"Upgraded the project to format {FORMAT}. Commit {PROJECT_FILE}, dvc.yaml and .dvc/config.")


def _take_source_out_of_git(project: Project) -> None:
    """Up to 0.3.0 the data's pointer named its source. A machine that has that path keeps it as a setting."""
    path = project.root / f"{COPY_FOLDER}.dvc"
    pointer = read_document(path) if path.exists() else {}
    source = pointer.get("meta", {}).get("source")
    # Unlike Path.exists, this does not raise for a path in another user's home.
    if not source or not os.path.exists(source):  # noqa: PTH110
        return
    project.note_data_source(Path(source))
    del pointer["meta"]["source"]
    if not pointer["meta"]:
        del pointer["meta"]
    write_document(path, pointer)
    log.info(f"The data's source is now this machine's setting data_source. Commit {COPY_FOLDER}.dvc.")


def _update_pipeline(path: Path) -> None:
    pipeline = read_document(path)
    stages = pipeline.get("stages", {})
    # Object labels lie there.
    if "data" not in (inputs := stages.get("evaluate", {}).get("deps", [])):
        inputs.append("data")
    # The code stage notes these now, for whichever family has any.
    keys = stages.get("pretrain", {}).get("params", [])
    for key in [key for key in keys if key in _FORMAT_1_KEYS]:
        keys.remove(key)
    write_document(path, pipeline)


def _stop_linking(root: Path) -> None:
    """Root can edit a file that is linked to DVC's cache, and would so change every commit that has it."""
    config = root / ".dvc/config"
    config.write_text(config.read_text("utf-8").replace("reflink,hardlink,copy", "reflink,copy"), "utf-8")
    for file in [path for folder in ("data", "features", "outputs") for path in (root / folder).rglob("*")]:
        if file.is_file() and not file.is_symlink() and file.stat().st_nlink > 1:
            with replacing(file) as draft:
                shutil.copyfile(file, draft)
