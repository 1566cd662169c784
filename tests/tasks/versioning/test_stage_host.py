import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from projects import new_project

from paragen.tasks.project.programs import environment
from paragen.tasks.versioning.stage_host import hosted, keeping_hosts


def hosts():
    return {p.pid for p in psutil.Process().children(recursive=True) if "paragen.cli.staging" in p.cmdline()}


@pytest.mark.skipif(sys.platform != "linux", reason="stages are forked on Linux alone")
def test_a_host_lasts_through_a_sweep_until_an_error_or_an_edit_of_the_code(tmp_path, monkeypatch):
    root = new_project(tmp_path).root
    (code := tmp_path / "core").mkdir()
    monkeypatch.setattr("paragen_core.__file__", str(code / "__init__.py"))

    def stage(then=lambda: None, **variables):
        with hosted(root, root, environment()) as env:
            command = ["paragen", "stage", "code"]
            result = subprocess.run(command, cwd=root, env=env | variables, capture_output=True, text=True)
            then()
        return result

    with keeping_hosts():
        assert stage().returncode == 0
        assert Path(root, "outputs/code/train").read_text()
        first = hosts()
        refused = stage(PARAGEN_WORKERS="many")
        assert (refused.returncode, refused.stderr.startswith("error: The setting workers")) == (2, True)
        assert hosts() == first != set()
        with suppress(ZeroDivisionError):
            stage(then=lambda: 1 / 0)
        assert hosts() == set()
        assert stage().returncode == 0
        second = hosts()
        (code / "edited.py").touch()
        assert stage().returncode == 0
        assert hosts().isdisjoint(second)
    assert hosts() == set()
