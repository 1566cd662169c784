"""Freeing the disk that old trials and unfinished trainings hold."""

import shutil
import time
from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.sweeps.trials import EXPERIMENT_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen.tasks.versioning.workspaces import experiments
from paragen_core.errors import UserError


def clean(project: Project, older_than_days: float) -> list[str]:
    """Gives the trials that it removed. Registered models, and all that git can reach, are spared."""
    if not Path(output_of(project.root, "dvc", "cache", "dir")).is_relative_to(project.root):
        raise UserError(
            "The DVC cache lies outside this project, and others may need it. Use `dvc gc --projects`."
        )
    tracker, limit = Tracker(project), time.time() - older_than_days * 86_400
    registered = [tracker.client.get_run(str(version.run_id)) for version in Registry(tracker).versions()]
    spared = {run.data.tags.get(EXPERIMENT_TAG) for run in registered}
    sweeps = [folder for folder in (project.state / "sweeps").glob("*") if _last_change(folder) < limit]
    prefixes = tuple(f"{folder.name}-" for folder in sweeps)
    old = {
        name: ref
        for name, ref in experiments(project).items()
        if name.startswith(prefixes) and name not in spared
    }
    for reference in old.values():
        output_of(project.root, "git", "update-ref", "-d", reference)
    checkpoints = [f for f in (project.state / "checkpoints").glob("*/") if _last_change(f) < limit]
    for folder in [*sweeps, *checkpoints, *(project.state / "workspaces").glob("*")]:
        shutil.rmtree(folder)
    kept = ["--workspace", "--all-commits", "--all-tags", "--all-experiments"]
    output_of(project.root, "dvc", "gc", "--force", *kept)
    return sorted(old)


def _last_change(folder: Path) -> float:
    return max(path.stat().st_mtime for path in [folder, *folder.iterdir()])
