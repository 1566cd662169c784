import json
import subprocess
import sys
from contextlib import suppress

import pytest
from projects import dvc, new_project

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.versioning.stages import run_stages, stale_stages, write_code_digests
from paragen_core.errors import StageError, UserError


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


def test_dvc_says_what_is_stale_from_any_folder_and_prints_nothing(tmp_path, capfd):
    project = new_project(tmp_path)
    write_code_digests(project)
    (pipeline := project.root / "dvc.yaml").write_text("stages: {only: {cmd: touch made, deps: [data]}}")
    dvc(project, "repro")
    assert stale_stages(project) == set()
    (project.root / "data/new.txt").touch()
    assert stale_stages(project) == {"only"}
    pipeline.write_text("stages: {only: {}}")
    with pytest.raises(UserError, match=r"`dvc status` failed .*dvc\.yaml"):
        stale_stages(project)
    assert capfd.readouterr().out == ""
