"""The whole pipeline: the parent flow run that the stages' flows appear under."""

from prefect import flow

from paragen.tasks.pipeline import headline, publish_result, reproduce
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.outcomes import concluded


@flow(name="pipeline", persist_result=False)
def pipeline_flow() -> tuple[dict[str, str], str]:
    """Whether each stage `ran` or was `cached`, and the id of the result's MLflow run."""
    project = Project.find()
    return concluded((reproduce(project), publish_result(project)), headline(project))
