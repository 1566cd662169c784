"""Freeing the disk that old trials and unfinished trainings hold.

`dvc gc` does not serve: it deletes data of any age that it finds no use for, and overlooks git's stash.
"""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.tracking.keys import EXPERIMENT_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen.tasks.versioning.workspaces import cache_folder, experiments
from paragen_core.errors import UserError
from paragen_core.files import read_json

_HASH = re.compile(r"\b[0-9a-f]{32}(?:\.dir)?")


@dataclass(frozen=True)
class Removed:
    trials: list[str]
    folders: list[Path]
    cached_bytes: int
    """Of the outputs that only those trials used."""


def clean(project: Project, older_than_days: float) -> Removed:
    """Registered models are spared, and so is all data."""
    cache = cache_folder(project)
    if not cache.is_relative_to(project.root):
        raise UserError(
            "The DVC cache lies outside this project, and others may need it. Use `dvc gc --projects`."
        )
    limit = time.time() - older_than_days * 86_400
    sweeps, checkpoints, workspaces = (
        [folder for folder in sorted((project.state / kind).glob("*/")) if _last_change(folder) < limit]
        for kind in ("sweeps", "checkpoints", "workspaces")
    )
    trials = _trials_of(project, {folder.name for folder in sweeps})
    outputs = _with_members(cache, (h for commit in trials.values() for h in _outputs_of(project, commit)))
    for reference in trials.values():
        output_of(project.root, "git", "update-ref", "-d", reference)
    unused = [_place(cache, name) for name in outputs - _with_members(cache, _in_use(project))]
    size = sum(path.stat().st_size for path in unused if path.exists())
    for path in unused:
        path.unlink(missing_ok=True)
    folders = [*sweeps, *checkpoints, *workspaces]
    for folder in folders:
        shutil.rmtree(folder)
    return Removed(sorted(trials), folders, size)


def _last_change(folder: Path) -> float:
    return max(path.lstat().st_mtime for path in [folder, *folder.iterdir()])


def _trials_of(project: Project, sweeps: set[str]) -> dict[str, str]:
    tracker = Tracker(project)
    registered = [tracker.client.get_run(str(version.run_id)) for version in Registry(tracker).versions()]
    spared = {run.data.tags.get(EXPERIMENT_TAG) for run in registered}
    return {
        name: reference
        for name, reference in experiments(project).items()
        if (trial := re.fullmatch(r"(.+)-\d+(-test)?(-seed\d+)?", name))
        and trial[1] in sweeps
        and name not in spared
    }


def _outputs_of(project: Project, commit: str) -> list[str]:
    lock = YAML(typ="safe").load(output_of(project.root, "git", "show", f"{commit}:dvc.lock"))
    return [output["md5"] for stage in lock["stages"].values() for output in stage.get("outs", [])]


def _in_use(project: Project) -> Iterator[str]:
    """Every hash in a DVC file: in the workspace, staged, stashed, or in any commit that git remembers."""
    root, patterns = project.root, ["*.dvc", "*dvc.lock"]
    for line in output_of(
        root, "git", "rev-list", "--objects", "--all", "--reflog", "--indexed-objects"
    ).splitlines():
        blob, _, path = line.partition(" ")
        if path.endswith((".dvc", "dvc.lock")) and Path(path).name != ".dvc":
            yield from _HASH.findall(output_of(root, "git", "cat-file", "-p", blob))
    for name in output_of(root, "git", "ls-files", "-z", "--cached", "--others", "--", *patterns).split("\0"):
        if (root / name).is_file() and not name.startswith(f"{project.state.name}/"):
            yield from _HASH.findall((root / name).read_text(encoding="utf-8"))


def _with_members(cache: Path, hashes: Iterable[str]) -> set[str]:
    found = set(hashes)
    listings = [path for name in found if name.endswith(".dir") and (path := _place(cache, name)).exists()]
    return found | {member["md5"] for listing in listings for member in read_json(listing)}


def _place(cache: Path, name: str) -> Path:
    return cache / "files" / "md5" / name[:2] / name[2:]
