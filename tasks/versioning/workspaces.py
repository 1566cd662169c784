"""Private copies of a project, in which trials and retraining run without touching the user's files.

`dvc exp run --temp` stashes the user's changes for each experiment, and checks out every image
anew. A copy here shares the project's DVC cache, lasts from trial to trial, and only ever reads
the project. What it makes is saved as an ordinary DVC experiment.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from dvc.config import Config

from paragen.tasks.project.creation import INPUT_FOLDERS, TEMPLATES
from paragen.tasks.project.folder import PROJECT_FILE, Project
from paragen.tasks.project.programs import git_identity, output_of
from paragen_core.errors import UserError

PIPELINE_FILES = (PROJECT_FILE, "params.yaml", "dvc.lock", *TEMPLATES)


def dvc_config(project: Project) -> Config:
    config = Config(str(project.root / ".dvc"), validate=False)
    for section in ("core", "remote"):
        config.setdefault(section, {})
    return config


def cache_folder(project: Project) -> Path:
    return Path(Config(str(project.root / ".dvc"))["cache"].get("dir") or project.root / ".dvc" / "cache")


def open_workspace(project: Project, name: str) -> Project:
    """A fresh copy of the project's last commit, with its pipeline files and data as they are now."""
    root = project.state / "workspaces" / name
    shutil.rmtree(root, ignore_errors=True)
    commit = output_of(project.root, "git", "rev-parse", "-q", "--verify", "HEAD", check=False)
    if not commit:
        raise UserError("DVC experiments need a commit to start from. Commit the project to git.")
    output_of(project.root, "git", "clone", "-q", "--shared", "--no-checkout", ".", root)
    output_of(root, "git", "checkout", "-q", "--detach", commit)
    for file in PIPELINE_FILES:
        if (project.root / file).exists():
            shutil.copyfile(project.root / file, root / file)
    with Config(str(root / ".dvc")).edit("local", validate=False) as config:
        # Nobody edits a file here, so files can be links into the cache, as the user's own must not be.
        config["cache"] = {"dir": str(cache_folder(project)), "type": "reflink,hardlink,copy"}
        # Even a checkout opens the default remote, whose password git does not hold.
        config["remote"] = dvc_config(project)["remote"]
    _bring_inputs(project, root)
    params = project.params()
    judge = params.evaluate.judge
    for name in [*params.networks, *([judge.detector] if judge else [])]:
        if (project.root / name).is_dir() and not (root / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).symlink_to(project.root / name)
    return Project(root, project.home)


def open_workspace_at(project: Project, name: str, reference: str) -> Project:
    """With the data and the outputs of a tag or an experiment."""
    commit = output_of(project.root, "git", "rev-parse", "--verify", "--end-of-options", reference)
    workspace = open_workspace(project, name)
    output_of(workspace.root, "git", "checkout", "-q", "--force", "--detach", commit)
    output_of(workspace.root, "dvc", "checkout", "--force")
    return workspace


def _bring_inputs(project: Project, root: Path) -> None:
    """What DVC's cache holds is linked from there. The rest is copied, since the user may edit it."""
    unchanged = set(pointers(project))
    if unchanged:
        unchanged -= set(json.loads(output_of(project.root, "dvc", "status", "--json", "--", *unchanged)))
    cached = {project.root / pointer.removesuffix(".dvc") for pointer in unchanged}
    for folder in INPUT_FOLDERS:
        shutil.rmtree(root / folder, ignore_errors=True)
        shutil.copytree(
            project.root / folder,
            root / folder,
            ignore=lambda parent, names: [name for name in names if Path(parent, name) in cached],
            copy_function=shutil.copyfile,
        )
    if unchanged:
        output_of(root, "dvc", "checkout", "--", *unchanged)


def pointers(project: Project) -> list[str]:
    """DVC's files for the data and features."""
    return [
        f"{folder}/{file.name}" for folder in INPUT_FOLDERS for file in (project.root / folder).glob("*.dvc")
    ]


def close_workspace(workspace: Project) -> None:
    shutil.rmtree(workspace.root)


def save_experiment(workspace: Project, name: str) -> str:
    """Records the workspace as an experiment of the project, and gives its commit."""
    root = workspace.root
    baseline = output_of(root, "git", "rev-parse", "HEAD")
    ignores = [file for folder in INPUT_FOLDERS if (root / (file := f"{folder}/.gitignore")).exists()]
    files, reference = (
        [*PIPELINE_FILES, *pointers(workspace), *ignores],
        f"refs/exps/{baseline[:2]}/{baseline[2:]}/{name}",
    )
    return commit_files(workspace, files, baseline, f"dvc: commit experiment {name}", reference)


def commit_files(
    workspace: Project, files: Sequence[str], parent: str | None, message: str, reference: str
) -> str:
    """Commits the workspace's index with these files, as `reference` of the project, and gives the commit."""
    root = workspace.root
    output_of(root, "git", "--literal-pathspecs", "add", "--force", "--", *files)
    tree, parents = output_of(root, "git", "write-tree"), ["-p", parent] if parent else []
    commit = output_of(
        root, "git", *git_identity(workspace.home), "commit-tree", tree, *parents, "-m", message
    )
    output_of(
        workspace.home,
        "git",
        "fetch",
        "-q",
        "--no-tags",
        "--no-write-fetch-head",
        root,
        f"+{commit}:{reference}",
    )
    return commit


def experiments(project: Project) -> dict[str, str]:
    """Each experiment's git reference, by name."""
    references = output_of(project.root, "git", "for-each-ref", "--format=%(refname)", "refs/exps/??/*/*")
    return {reference.rpartition("/")[2]: reference for reference in references.split()}
