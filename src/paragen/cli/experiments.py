"""Commands that search for models, and keep the best one serving."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Cluster, Json, Workers, use_workers
from paragen_core.errors import StageError, UserError

app = typer.Typer()


@app.command()
def sweep(file: Path, workers: Workers = None, cluster: Cluster = None, as_json: Json = False) -> None:
    """Run a sweep, or go on with it."""
    from paragen.cli.display import show_sweep
    from paragen.cli.sweeping import run_sweep
    from paragen.tasks.project.folder import Project
    from paragen_core.config.sweep import read_sweep

    use_workers(workers, cluster)
    project = Project.find()
    summary = run_sweep(project, file.stem, read_sweep(file, project.edited_params(None, [])[0]))
    print(json.dumps(summary)) if as_json else show_sweep(summary)
    if not summary["best"]:
        raise StageError("No trial finished.")


@app.command()
def schedule(
    cron: Annotated[
        str | None, typer.Option(metavar="EXPR", help="When to retrain, such as '0 3 * * *'.")
    ] = None,
    timezone: Annotated[str, typer.Option(help="The time zone of --cron, such as Europe/Paris.")] = "UTC",
    once: Annotated[bool, typer.Option("--once", help="Run one round now.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Retrain on fresh data, and promote the result if it earns it."""
    from paragen.tasks.compute.remote.checking import check_cluster
    from paragen.tasks.project.checks import check_before_starting
    from paragen.tasks.project.folder import Project
    from paragen.tasks.servers.launching import prefect_server

    if once == (cron is not None):
        raise UserError("Give either --cron EXPR or --once.")
    use_workers(workers, cluster)
    project = Project.find()
    check_before_starting(project, project.params())
    check_cluster(project.settings)
    with project.minding_disks(), prefect_server(project):
        from prefect.exceptions import CancelledRun

        from paragen.flows.retrain import retrain_flow, round_name
        from paragen.flows.schedule import serve_retraining
        from paragen.tasks.servers.flow_runs import run_tracked

        if cron is not None:
            serve_retraining(project, cron, timezone)
            return
        try:
            outcome = run_tracked(project, retrain_flow, round_name(), folder=str(project.root))
        except CancelledRun as error:
            raise UserError(str(error)) from None
    if as_json:
        print(json.dumps(outcome))


@app.command()
def promote(
    run: Annotated[str | None, typer.Argument(help="A run's id or name, a trial, or a sweep.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Go back to the champion before.")] = False,
    refuse: Annotated[
        bool, typer.Option("--refuse", help="Refuse the model that waits for approval.")
    ] = False,
) -> None:
    """Move the champion by hand, or decide on the model that waits for approval."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking import approval
    from paragen.tasks.tracking.keys import CHAMPION, GIT_REF
    from paragen.tasks.tracking.model_references import check_has_model
    from paragen.tasks.tracking.registry import Registry
    from paragen.tasks.tracking.run_references import finished_run
    from paragen.tasks.tracking.tracker import Tracker
    from paragen.tasks.versioning.git_refs import tag_result
    from paragen_core.progress import log

    if rollback == (run is not None or refuse):
        raise UserError("Give one of RUN, --rollback and --refuse.")
    tracker = Tracker(Project.find())
    registry = Registry(tracker)
    if refuse:
        named = registry.version_of(finished_run(tracker, run).info.run_id) if run else registry.pending()
        print(
            f"Refused version {approval.refuse(registry, named, tracker.author).version}. The champion stays."
        )
        return
    if run is None:
        version = registry.roll_back()
    else:
        result = finished_run(tracker, run)
        check_has_model(result)
        reference, version = tag_result(tracker.project, result), registry.register(result)
        if reference:
            registry.tag(version, {GIT_REF: reference})
            tracker.log(result.info.run_id, tags={GIT_REF: reference})
        else:
            log.info("No git tag can rebuild this model: the project has changed since it was trained.")
        if approval.can_be_approved(registry, version):
            approval.approve(registry, version, tracker.author)
        else:
            registry.promote_by_hand(version)
    print(f"models:/{registry.name}@{CHAMPION} is now version {version.version}, from run {version.run_id}.")


@app.command()
def clean(
    older_than: Annotated[float, typer.Option(min=0, metavar="DAYS", help="Spare what is newer.")] = 30,
) -> None:
    """Free the disk of old sweeps and checkpoints. Registered models are spared."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.versioning import cleaning

    project = Project.find()
    with ExitStack() as held:
        for activity in ("run", "sweep", "retraining", "rescoring"):
            held.enter_context(project.exclusively(activity))
        removed = cleaning.clean(project, older_than)
    for name in [*removed.trials, *(folder.relative_to(project.home) for folder in removed.folders)]:
        print(f"  {name}")
    print(f"Removed {len(removed.trials)} trials and {len(removed.folders)} working folders.")
    print(f"Their outputs took {removed.cached_bytes / 1e6:,.1f} MB. Scores and models stay in MLflow.")
