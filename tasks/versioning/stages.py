"""DVC decides what is stale, and runs it."""

import logging
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from paragen.tasks.project import news
from paragen.tasks.project.folder import Project
from paragen.tasks.project.full_disk import naming_a_full_disk
from paragen.tasks.project.programs import environment
from paragen.tasks.project.tether import tethered
from paragen.tasks.versioning.stage_host import hosted
from paragen_core.errors import StageError, UserError
from paragen_core.files import value_digest
from paragen_core.stages.code import code_digest
from paragen_core.stages.outputs import STAGES
from paragen_core.training.status import Epoch

_JOURNAL = "PARAGEN_JOURNAL"


def code_digests(project: Project) -> dict[str, str]:
    """With what else a stage follows from, that dvc.yaml cannot name for every family."""
    params = project.params()
    digests = {stage: code_digest(stage, getattr(params, stage)) for stage in STAGES}
    digests["pretrain"] = value_digest([digests["pretrain"], params.train.pretrain_inputs])[:24]
    for name in params.networks:
        if (folder := project.root / name).is_dir():
            from paragen_core.features.hub import model_digest

            weights = model_digest(folder, params.extract.network_files)
            digests["extract"] = value_digest([digests["extract"], weights])[:24]
    return digests


def write_code_digests(project: Project) -> None:
    folder = project.outputs["code"]
    folder.mkdir(parents=True, exist_ok=True)
    for stage, digest in code_digests(project).items():
        (folder / stage).write_text(digest)


def _drop_dead_lock(project: Project) -> None:
    """DVC takes any process with a killed one's id for the lock's holder, and containers reuse ids."""
    lock = project.root / ".dvc/tmp/rwlock"
    holders = re.findall(r'"pid": (\d+)', lock.read_text(encoding="utf-8")) if lock.exists() else []
    for holder in holders:
        with suppress(psutil.NoSuchProcess):
            if any("dvc" in word for word in psutil.Process(int(holder)).cmdline()):
                return
    if holders:
        lock.unlink()


def stale_stages(project: Project) -> set[str]:
    """The stages whose own inputs have changed. Those after them may have to run too. Hold the project."""
    folder = project.outputs["code"]
    noted = {stage: (folder / stage).read_text() for stage in STAGES if (folder / stage).exists()}
    if noted != code_digests(project):
        return set(STAGES)
    _drop_dead_lock(project)
    return _dvc_status(project) - {"code"}


def _dvc_status(project: Project) -> set[str]:
    """In this process, since most of the command's time is its own start."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.CRITICAL)  # it would print among --json's output
    try:
        with chdir(project.root), Repo() as repository:
            return set(repository.status())
    except DvcException as error:
        raise UserError(f"`dvc status` failed in {project.root}: {error}") from None


def note_in_journal(**entry: object) -> None:
    """Tells the command that started DVC, if paragen's, what happened in a stage's process."""
    if path := os.environ.get(_JOURNAL):
        with Path(path).open("a", encoding="utf-8") as journal:
            journal.writelines(news.line(kind, value) for kind, value in entry.items())


def has_journal() -> bool:
    return _JOURNAL in os.environ


def run_stages(
    project: Project,
    variables: Mapping[str, str],
    targets: Sequence[str] = (),
    log: IO[str] | None = None,
    watch: Callable[[Sequence[Epoch]], None] = lambda _: None,
) -> dict[str, str]:
    """Runs `dvc repro`, and says of each stage whether it `ran` or was `cached`.

    `watch` is given the training's history twice a second, and stops everything by raising.
    """
    _drop_dead_lock(project)
    stages = dict.fromkeys(STAGES, "cached")
    history: list[Epoch] = []

    def hear(kind: str, value: Any) -> None:
        if kind == "ran":
            stages[value] = "ran"
        else:
            history[:] = value

    with tempfile.NamedTemporaryFile() as journal:
        env = {**environment(), **variables, _JOURNAL: journal.name, "DVC_ROOT": str(project.home)}
        # DVC's chatter is on its standard output. Its errors and the stages' progress are kept.
        streams = {"stdout": subprocess.DEVNULL, "stderr": log}
        with hosted(project.root, project.home, env) as env:
            with tethered(["dvc", "repro", *targets], cwd=project.root, env=env, **streams) as process:
                look = news.looking_at(process, Path(journal.name))
                succeeded, _ = news.follow(look, hear, lambda: watch(history))
            if not succeeded:
                where = f"in {log.name}" if log else "above"
                with naming_a_full_disk(project.root):
                    raise StageError(f"The pipeline stopped at the error {where}.")
    return stages
