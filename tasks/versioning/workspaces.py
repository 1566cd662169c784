"""Private copies of a project, in which trials and retraining run without touching the user's files.

`dvc exp run --temp` stashes the user's changes for each experiment, and checks out every image
anew. A copy here shares the project's DVC cache, lasts from trial to trial, and only ever reads
the project. What it makes is saved as an ordinary DVC experiment.
"""

import os
import shutil
from pathlib import Path

from paragen.tasks.project.creation import INPUT_FOLDERS, TEMPLATES
from paragen.tasks.project.folder import PROJECT_FILE, Project
from paragen.tasks.project.programs import git_identity, output_of
from paragen_core.errors import UserError

_PIPELINE_FILES = (PROJECT_FILE, "params.yaml", "dvc.lock", *TEMPLATES)


def _link_or_copy(source: str, target: str) -> None:
    """A file that is already linked is DVC's, and never changes. Any other is the user's to edit."""
    if Path(source).stat().st_nlink > 1:
        os.link(source, target)
    else:
        shutil.copyfile(source, target)


def open_workspace(project: Project, name: str) -> Project:
    """A fresh copy of the project's last commit, with its pipeline files and data as they are now."""
    root = project.state / "workspaces" / name
    shutil.rmtree(root, ignore_errors=True)
    commit = output_of(project.root, "git", "rev-parse", "-q", "--verify", "HEAD", check=False)
    if not commit:
        raise UserError("DVC experiments need a commit to start from. Commit the project to git.")
    output_of(project.root, "git", "clone", "-q", "--shared", "--no-checkout", ".", root)
    output_of(root, "git", "checkout", "-q", "--detach", commit)
    for file in _PIPELINE_FILES:
        if (project.root / file).exists():
            shutil.copyfile(project.root / file, root / file)
    for folder in INPUT_FOLDERS:
        shutil.rmtree(root / folder, ignore_errors=True)
        shutil.copytree(project.root / folder, root / folder, copy_function=_link_or_copy)
    backbone = project.params().extract.backbone
    if (project.root / backbone).is_dir() and not (root / backbone).exists():
        (root / backbone).parent.mkdir(parents=True, exist_ok=True)
        (root / backbone).symlink_to(project.root / backbone)
    cache = output_of(project.root, "dvc", "cache", "dir")
    output_of(root, "dvc", "cache", "dir", "--local", cache)
    return Project(root, project.home)


def close_workspace(workspace: Project) -> None:
    shutil.rmtree(workspace.root)


def save_experiment(workspace: Project, name: str) -> str:
    """Records the workspace as an experiment of the project, and gives its commit."""
    root = workspace.root
    baseline = output_of(root, "git", "rev-parse", "HEAD")
    pointers = [
        file
        for folder in INPUT_FOLDERS
        for pattern in ("*.dvc", ".gitignore")
        for file in (root / folder).glob(pattern)
    ]
    output_of(root, "git", "add", "--force", "--", *_PIPELINE_FILES, *pointers)
    tree = output_of(root, "git", "write-tree")
    commit = output_of(
        root,
        "git",
        *git_identity(workspace.home),
        "commit-tree",
        tree,
        "-p",
        baseline,
        "-m",
        f"dvc: commit experiment {name}",
    )
    reference = f"refs/exps/{baseline[:2]}/{baseline[2:]}/{name}"
    output_of(workspace.home, "git", "fetch", "-q", "--no-write-fetch-head", root, f"+{commit}:{reference}")
    return commit


def experiments(project: Project) -> dict[str, str]:
    """Each experiment's git reference, by name."""
    references = output_of(project.root, "git", "for-each-ref", "--format=%(refname)", "refs/exps/??/*/*")
    return {reference.rpartition("/")[2]: reference for reference in references.split()}
