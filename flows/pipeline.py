"""The whole pipeline: the parent flow run that the stages' flows appear under."""

from prefect import flow

from paragen.tasks.project.folder import Project
from paragen.tasks.servers.flow_runs import as_parent
from paragen.tasks.versioning.stages import run_stages


@flow(name="pipeline", persist_result=False)
def pipeline_flow() -> dict[str, str]:
    """Says of each stage whether it `ran` or was `cached`."""
    return run_stages(Project.find(), as_parent())
