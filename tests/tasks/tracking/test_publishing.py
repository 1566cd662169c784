import os
import shutil
import subprocess
import sys

import pytest
from projects import new_project, ordinary_user
from samples import ROOT

from paragen.tasks.tracking.keys import PUBLISHED
from paragen.tasks.tracking.tracker import Tracker

PUBLISH_TWICE = """
from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.publishing import publish
from paragen.tasks.tracking.keys import PUBLISHED
from paragen.tasks.tracking.tracker import Tracker

project = Project.find()
Tracker(project).client.delete_tag(publish(project), PUBLISHED)  # as if it had been killed at its last step
publish(project)
"""


def test_an_ordinary_user_can_repeat_an_interrupted_publish_of_cached_outputs(tmp_path):
    if not os.geteuid() and not ordinary_user():
        pytest.skip("root needs user namespaces to act as an ordinary user")
    project = new_project(tmp_path)
    shutil.unpack_archive(ROOT / "tests/stored/0.2.0.tar.xz", tmp_path / "stored", filter="data")
    for path in shutil.move(tmp_path / "stored/outputs", project.root / "outputs").rglob("*.*"):
        path.chmod(0o444)
    subprocess.run([*ordinary_user(), sys.executable, "-c", PUBLISH_TWICE], cwd=project.root, check=True)
    tracker = Tracker(project)
    (run,) = tracker.runs()
    assert PUBLISHED in run.data.tags
    kept = {artifact.path for artifact in tracker.client.list_artifacts(run.info.run_id)}
    assert kept >= {"evaluate", "history.json", "model", "samples.json", "validation_pictures.zip"}
