"""Bringing a project up to date. Prefect is loaded, and a server started, only if a stage is stale."""

from paragen.tasks.compute.remote.checking import check_cluster
from paragen.tasks.project.folder import Project
from paragen.tasks.project.liveness import markers
from paragen.tasks.project.migration import migrate
from paragen.tasks.servers.launching import address, prefect_server
from paragen.tasks.tracking.glancing import published_run
from paragen.tasks.versioning.stages import stale_stages
from paragen_core.comparison.names import as_stored, recipe_name
from paragen_core.stages.outputs import STAGES


def bring_up_to_date(project: Project) -> tuple[dict[str, str], str]:
    """Whether each stage `ran` or was `cached`, and the id of the result's MLflow run."""
    migrate(project)
    if not (stale := stale_stages(project)):
        mend_prefects_record(project)
        if run := published_run(project):
            return dict.fromkeys(STAGES, "cached"), run[0]
        from paragen.tasks.tracking.publishing import publish

        return dict.fromkeys(STAGES, "cached"), publish(project)
    from paragen.tasks.project.checks import check_before_starting

    check_before_starting(project, project.params())
    if stale - {"generate", "evaluate"}:
        check_cluster(project.settings)
    with prefect_server(project):
        from paragen.flows.pipeline import pipeline_flow
        from paragen.tasks.servers.flow_runs import run_tracked

        name = recipe_name(as_stored(project.params().model_dump()), [])
        return run_tracked(project, pipeline_flow, f"run of {name}")


def mend_prefects_record(project: Project) -> None:
    """Closes the flow runs whose end Prefect missed, if it is up now."""
    if markers(project, "prefect") and address(project, "prefect"):
        with prefect_server(project):
            from paragen.tasks.servers.flow_runs import close_dead_flow_runs

            close_dead_flow_runs(project)
