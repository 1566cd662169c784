"""DVC decides what is stale, and runs it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paragen.tasks.programs import environment, output_of
from paragen.tasks.project import Project
from paragen.tasks.tether import tethered
from paragen_core.errors import StageError, UserError
from paragen_core.files import value_digest
from paragen_core.stages.code import code_digest
from paragen_core.stages.outputs import STAGES

_JOURNAL = "PARAGEN_JOURNAL"


def _code_digests(project: Project) -> dict[str, str]:
    digests = {stage: code_digest(stage) for stage in STAGES}
    if (folder := project.root / project.params().extract.backbone).is_dir():
        from paragen_core.features.hub import model_digest

        digests["extract"] = value_digest([digests["extract"], model_digest(folder)])[:24]
    return digests


def write_code_digests(project: Project) -> None:
    folder = project.outputs["code"]
    folder.mkdir(parents=True, exist_ok=True)
    for stage, digest in _code_digests(project).items():
        (folder / stage).write_text(digest)


def is_up_to_date(project: Project) -> bool:
    folder = project.outputs["code"]
    noted = {stage: (folder / stage).read_text() for stage in STAGES if (folder / stage).exists()}
    if noted != _code_digests(project):
        return False
    return set(json.loads(output_of(project.root, "dvc", "status", "--json"))) <= {"code"}


def note_in_journal(**entry: str) -> None:
    """Tells the command that started DVC, if paragen's, what happened in a stage's process."""
    if path := os.environ.get(_JOURNAL):
        with Path(path).open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(entry) + "\n")


def has_journal() -> bool:
    return _JOURNAL in os.environ


def run_stages(project: Project, arguments: Sequence[str], extra: dict[str, str]) -> dict[str, str]:
    """Runs `dvc ARGUMENTS`, and says of each stage whether it `ran` or was `cached`."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as journal:
        env = {**environment(), **extra, _JOURNAL: journal.name}
        # DVC's chatter is on its standard output. Its errors and the stages' progress pass through.
        with tethered(["dvc", *arguments], cwd=project.root, env=env, stdout=subprocess.DEVNULL) as process:
            failed = process.wait()
        entries = [json.loads(line) for line in journal]
    if mistakes := [entry["mistake"] for entry in entries if "mistake" in entry]:
        raise UserError(mistakes[0])
    if failed:
        raise StageError("The pipeline stopped at the error above. Run it again to go on from there.")
    ran = {entry["ran"] for entry in entries}
    return {stage: "ran" if stage in ran else "cached" for stage in STAGES}
