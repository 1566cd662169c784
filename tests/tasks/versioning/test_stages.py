import json
import subprocess
import sys
from contextlib import suppress

import pytest

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.versioning.stages import run_stages
from paragen_core.errors import StageError


@pytest.mark.parametrize(("holder", "runs"), [("stranger", True), ("dvc", False)])
def test_a_killed_runs_lock_is_dropped_although_its_id_is_taken_again(holder, runs, tmp_path):
    output_of(tmp_path, "dvc", "init", "--no-scm")
    (tmp_path / "dvc.yaml").write_text("stages: {only: {cmd: touch made, outs: [made]}}")
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()", holder]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as process:
        lock = {"write": {str(tmp_path / "made"): {"pid": process.pid, "cmd": "dvc repro"}}}
        (tmp_path / ".dvc/tmp/rwlock").write_text(json.dumps(lock))
        with suppress(StageError):
            run_stages(Project(tmp_path, tmp_path), {})
    assert (tmp_path / "made").exists() == runs
