"""Projects with real git, DVC and MLflow, for tests that need no training."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from paragen.tasks.project.creation import create_project
from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import git_identity, output_of
from paragen.tasks.servers.launching import mlflow_database
from paragen.tasks.tracking.keys import PUBLISHED
from paragen.tasks.tracking.tracker import Tracker

# The same files, without root's right to ignore their modes.
AS_ORDINARY_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]


@cache
def ordinary_user():
    """A prefix for commands. Empty for anyone but root, and for a root without user namespaces."""
    if os.geteuid() or not shutil.which("unshare"):
        return []
    return (
        []
        if subprocess.run([*AS_ORDINARY_USER, "true"], capture_output=True).returncode
        else AS_ORDINARY_USER
    )


@cache
def _empty_database():
    """MLflow takes seconds to make one."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch), Path(scratch))
        (project.root / "paragen.yaml").write_text("name: my-project")
        Tracker(project)
        return mlflow_database(project).read_bytes()


def new_project(parent, data=None):
    root = parent / "my project"
    create_project(root, None, data, [])
    project = Project(root, root)
    mlflow_database(project).write_bytes(_empty_database())
    return project


def git(project, *arguments):
    return output_of(project.root, "git", *git_identity(project.root), *arguments)


def dvc(project, *arguments):
    return output_of(project.root, "dvc", *arguments)


def new_run(tracker, name="run", **tags):
    return tracker.client.create_run(tracker.experiment, run_name=name, tags={PUBLISHED: "true", **tags})
