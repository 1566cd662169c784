"""A round of retraining: refresh the data, run what is stale, and promote the result if it earns it."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from prefect import State, flow
from prefect.states import Cancelled

from paragen.tasks.pipeline import publish_result, reproduce
from paragen.tasks.project.folder import BusyError, Project
from paragen.tasks.retraining import push, record_decision, refresh_data, rescore_champions
from paragen.tasks.servers.flow_runs import tracking_if_scheduled
from paragen.tasks.servers.outcomes import concluded, show_table
from paragen.tasks.tracking.data_loss import check_data_is_there
from paragen.tasks.tracking.decisions import recording_failure
from paragen.tasks.tracking.keys import EXPERIMENT_TAG, GIT_REF
from paragen.tasks.tracking.registry import PENDING, Registry
from paragen.tasks.tracking.run_records import load_record
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen.tasks.versioning.git_refs import tag_commit
from paragen.tasks.versioning.pushing import remotes
from paragen.tasks.versioning.workspaces import close_workspace, open_workspace, save_experiment
from paragen_core.comparison.promotion import Decision, against_champion, against_controls
from paragen_core.comparison.recipes import recipe_changes
from paragen_core.progress import log


@dataclass(frozen=True)
class Round:
    decision: str
    reason: str
    run_id: str
    version: str
    git_ref: str
    stages: dict[str, str]


def round_name() -> str:
    return f"retraining of {time.strftime('%F %H:%M')}"


@flow(name="retrain", flow_run_name=round_name, persist_result=False)
def retrain_flow(folder: str) -> dict[str, Any] | State[Any]:
    project = Project(Path(folder), Path(folder))
    try:
        with tracking_if_scheduled(project), project.exclusively("retraining"), reaching_mlflow():
            with recording_failure(project):
                if project.params().retrain.push:
                    remotes(project)
                workspace = open_workspace(project, "retrain")
                outcome = _round(project, workspace)
            close_workspace(workspace)
            log.info(message := f"Version {outcome.version}, {outcome.decision}: {outcome.reason}")
            if outcome.decision == PENDING:
                log.info(
                    f"Approve it with `paragen promote {outcome.run_id}`, or on the pages of `paragen up`."
                )
    except BusyError as error:
        return Cancelled(message=str(error))
    show_table("decision", [{key: value for key, value in asdict(outcome).items() if key != "stages"}])
    return concluded(asdict(outcome), message)


def _round(project: Project, workspace: Project) -> Round:
    tracker = Tracker(project)
    registry = Registry(tracker)
    stages = _train(tracker, registry.champion(), workspace)
    run_id = publish_result(workspace)
    run, known, champion = tracker.client.get_run(run_id), registry.version_of(run_id), registry.champion()
    # Before any promotion, so that a champion can always be rebuilt.
    tag = (known and known.tags.get(GIT_REF)) or _tag(tracker, run_id, workspace)
    if workspace.params().retrain.push:
        push(project, workspace, tag)
    # Deciding twice on one model would undo a rollback.
    if known and ("decision" in known.tags or (champion and champion.run_id == run_id)):
        registry.tag(known, {GIT_REF: tag})
        reason = f"nothing has changed since it was {known.tags.get('decision', 'promoted')}"
        if known.tags.get("decision") == PENDING:
            return Round(PENDING, known.tags["reason"], run_id, str(known.version), tag, stages)
        return Round("unchanged", reason, run_id, str(known.version), tag, stages)
    decision = _decide(tracker, run, champion, workspace)
    tags = {GIT_REF: tag, "data_version": run.data.tags["data_version"]}
    version = record_decision(tracker, run, decision, champion, tags, workspace.params().retrain.approval)
    return Round(version.tags["decision"], version.tags["reason"], run_id, str(version.version), tag, stages)


def _train(tracker: Tracker, champion: ModelVersion | None, workspace: Project) -> dict[str, str]:
    refresh_data(workspace)
    if not champion:
        return reproduce(workspace)
    prepared = reproduce(workspace, ["prepare"])["prepare"]
    check_data_is_there(workspace, tracker.client.get_run(str(champion.run_id)))
    return reproduce(workspace) | {"prepare": prepared}


def _tag(tracker: Tracker, run_id: str, workspace: Project) -> str:
    tag = f"retrain-{workspace.outputs.manifest('evaluate').id[:10]}"
    tag_commit(tracker.project, tag, save_experiment(workspace, f"{tag}-exp"))
    tracker.log(run_id, tags={EXPERIMENT_TAG: f"{tag}-exp", GIT_REF: tag})
    return tag


def _decide(tracker: Tracker, run: Run, champion: ModelVersion | None, workspace: Project) -> Decision:
    new = load_record(tracker, run)
    decision = against_controls(new.scored.figures, new.results.controls["val"], new.selection)
    if not champion:
        return decision
    earlier = tracker.client.get_run(str(champion.run_id)).data
    changes = recipe_changes(earlier.params, new.params)
    if decision.promoted:
        if len({params.get("extract.precomputed", "None") for params in (earlier.params, new.params)}) > 1:
            decision = Decision(False, "the champion cannot be scored on other precomputed features", True)
        else:
            benchmark = Registry(tracker).benchmark_of(champion)
            rivals = [champion] if benchmark.version == champion.version else [champion, benchmark]
            contest = rescore_champions(workspace, rivals)
            data_changed = earlier.tags.get("data_version") != run.data.tags["data_version"]
            rules = workspace.params().retrain
            decision = (
                contest
                if isinstance(contest, Decision)
                else against_champion(contest, new.selection, bool(changes), data_changed, rules)
            )
    return decision.naming(changes)
