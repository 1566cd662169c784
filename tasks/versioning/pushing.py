"""Pushing what rebuilds a round's model, and nothing else of the user's."""

from pathlib import PurePosixPath

from paragen.tasks.project.creation import INPUT_FOLDERS
from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.versioning.workspaces import PIPELINE_FILES, commit_files, dvc_config, pointers
from paragen_core.config.params import flatten
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError


def remotes(project: Project) -> tuple[str | None, str | None]:
    """Git's and DVC's, of which there must be one."""
    names = output_of(project.root, "git", "remote").split()
    found = (
        "origin" if "origin" in names else next(iter(names), None),
        dvc_config(project)["core"].get("remote"),
    )
    if not any(found):
        raise UserError(
            "retrain.push is true, and there is no git or DVC remote. Add one, or set it to false."
        )
    return found


def push_round(project: Project, workspace: Project, tag: str) -> list[str]:
    """Gives the remotes that it pushed to."""
    git_remote, dvc_remote = remotes(project)
    inputs = _inputs_used(workspace)
    if dvc_remote:
        used = [name for name in pointers(workspace) if name in inputs]
        output_of(workspace.root, "dvc", "push", "--remote", dvc_remote, "--", "dvc.yaml", *used)
    reference = f"refs/tags/{tag}"
    if git_remote and not output_of(project.root, "git", "ls-remote", git_remote, reference):
        base = _last_pushed(project, git_remote)
        output_of(workspace.root, "git", "read-tree", base or "--empty")
        old_pointers = [f"{folder}/*.dvc" for folder in INPUT_FOLDERS]
        output_of(workspace.root, "git", "rm", "-qf", "--cached", "--ignore-unmatch", "--", *old_pointers)
        commit_files(workspace, [*PIPELINE_FILES, *inputs], base, f"Retrain: {tag}", reference)
        alone = "--no-follow-tags", "--recurse-submodules=no"
        output_of(project.root, "git", "push", *alone, git_remote, reference)
    return [
        f"{tool} remote {name}" for tool, name in (("the git", git_remote), ("the DVC", dvc_remote)) if name
    ]


def _last_pushed(project: Project, remote: str) -> str | None:
    """The newest of the user's commits that the remote has now, whatever its tracking branches say."""
    heads = output_of(project.root, "git", "ls-remote", "--heads", remote).split()[::2]
    if not heads:
        return None
    output_of(project.root, "git", "fetch", "-q", "--no-tags", "--no-write-fetch-head", remote, *heads)
    return output_of(project.root, "git", "merge-base", "HEAD", *heads, check=False) or None


def _inputs_used(workspace: Project) -> list[str]:
    """The files in git that hold, or point to, what the parameters name and the images."""
    values = [value for _, value in flatten(workspace.params().model_dump()) if isinstance(value, str)]
    images = [picture.path for picture in Prepared(workspace.outputs["prepare"]).pictures.values()]
    named = set(map(PurePosixPath, filter(None, [*values, *images])))
    holding = named | {parent for path in named for parent in path.parents}

    def is_used(name: str) -> bool:
        path = PurePosixPath(name.removesuffix(".dvc"))
        return path.name == ".gitkeep" or path in holding or not named.isdisjoint(path.parents[:-1])

    tracked = output_of(workspace.root, "git", "ls-tree", "-rz", "--name-only", "HEAD", "--", *INPUT_FOLDERS)
    names = {*pointers(workspace), *tracked.split("\0")}
    return sorted(name for name in names if (workspace.root / name).is_file() and is_used(name))
