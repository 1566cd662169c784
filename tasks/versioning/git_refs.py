"""Git tags from which a registered model can be rebuilt."""

from mlflow.entities import Run

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.tracking.keys import EXPERIMENT_TAG, GIT_REF, OTHER_RESULT_ID, RESULT_ID
from paragen.tasks.versioning.stages import stale_stages
from paragen.tasks.versioning.workspaces import close_workspace, experiments, open_workspace, save_experiment
from paragen_core.errors import UserError


def tag_commit(project: Project, tag: str, commit: str) -> None:
    if not output_of(project.root, "git", "tag", "--list", tag):
        output_of(project.root, "git", "-c", "tag.gpgSign=false", "tag", tag, commit)


def tag_result(project: Project, run: Run) -> str | None:
    """None where the result is neither an experiment nor what the project holds now."""
    if known := run.data.tags.get(GIT_REF):
        return str(known)
    result = run.data.tags[RESULT_ID]
    tag = f"promoted-{result[:10]}"
    commit = experiments(project).get(run.data.tags.get(EXPERIMENT_TAG, ""))
    if not commit and _holds(project, {result, run.data.tags.get(OTHER_RESULT_ID, result)}):
        workspace = open_workspace(project, "promote")
        commit = save_experiment(workspace, f"{tag}-exp")
        close_workspace(workspace)
    if not commit:
        return None
    tag_commit(project, tag, commit)
    return tag


def _holds(project: Project, results: set[str]) -> bool:
    has_commit = output_of(project.root, "git", "rev-parse", "-q", "--verify", "HEAD", check=False)
    try:
        with project.exclusively():
            return (
                bool(has_commit)
                and project.outputs.manifest("evaluate").id in results
                and not stale_stages(project)
            )
    except UserError:  # there are no outputs, or a run is under way
        return False
