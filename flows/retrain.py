"""A round of retraining: refresh the data, run what is stale, and promote the result if it earns it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mlflow.entities import Run
from prefect import State, flow
from prefect.states import Cancelled

from paragen.tasks.project.data_import import import_data, recorded_source
from paragen.tasks.project.folder import BusyError, Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.servers.flow_runs import as_parent, tracking_if_scheduled
from paragen.tasks.tracking.model_references import downloaded_model
from paragen.tasks.tracking.publishing import publish
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.run_records import load_record
from paragen.tasks.tracking.tracker import EXPERIMENT_TAG, GIT_REF, Tracker
from paragen.tasks.versioning.git_refs import tag_commit
from paragen.tasks.versioning.stages import run_stages
from paragen.tasks.versioning.workspaces import close_workspace, open_workspace, save_experiment
from paragen_core.comparison.promotion import Decision, against_champion, against_controls
from paragen_core.progress import log

# With other splits the champion would be scored on its own training images, and with other features misled.
_SAME_GROUND = ("prepare.seed", "prepare.val_share", "prepare.val_from_train", "extract.precomputed")


@dataclass(frozen=True)
class Round:
    decision: str
    reason: str
    run_id: str
    version: str
    git_ref: str
    stages: dict[str, str]


@flow(name="retrain", persist_result=False)
def retrain_flow(folder: str) -> dict[str, Any] | State[Any]:
    project = Project(Path(folder), Path(folder))
    try:
        with tracking_if_scheduled(project), project.exclusively("retraining"):
            workspace = open_workspace(project, "retrain")
            outcome = _round(project, workspace)
            close_workspace(workspace)
            log.info(f"Version {outcome.version}, {outcome.decision}: {outcome.reason}.")
    except BusyError as error:
        return Cancelled(message=str(error))
    return asdict(outcome)


def _round(project: Project, workspace: Project) -> Round:
    if source := recorded_source(workspace.root):
        log.info(f"Refreshing the data from {source}")
        path = json.dumps(import_data(source, workspace.root), ensure_ascii=False)
        workspace.save_params(workspace.edited_params(None, [f"prepare.source.path={path}"])[0])
    stages = run_stages(workspace, as_parent())
    tracker = Tracker(project)
    registry, run = Registry(tracker), tracker.client.get_run(publish(workspace))
    # Deciding twice on one model would undo a rollback.
    if (known := registry.version_of(run.info.run_id)) and "decision" in known.tags:
        reason = f"nothing has changed since it was {known.tags['decision']}"
        if not (reference := known.tags.get(GIT_REF)):
            reference = _record_and_push(tracker, run, workspace)
            registry.tag(known, {GIT_REF: reference})
        return Round("unchanged", reason, run.info.run_id, str(known.version), reference, stages)
    reference = _record_and_push(tracker, run, workspace)
    decision = _decide(tracker, registry, run, workspace)
    version = registry.register(run)
    registry.tag(version, {GIT_REF: reference, "data_version": run.data.tags["data_version"]})
    outcome = "promoted" if decision.promoted else "refused"
    if decision.promoted:
        registry.promote(version, decision.reason)
    else:
        registry.tag(version, {"decision": outcome, "reason": decision.reason})
    tracker.log(run.info.run_id, tags={"decision": outcome, "reason": decision.reason})
    return Round(outcome, decision.reason, run.info.run_id, str(version.version), reference, stages)


def _record_and_push(tracker: Tracker, run: Run, workspace: Project) -> str:
    """Before any promotion, so that a champion can always be rebuilt."""
    project, tag = tracker.project, f"retrain-{workspace.outputs.manifest('evaluate').id[:10]}"
    tag_commit(project, tag, save_experiment(workspace, f"{tag}-exp"))
    tracker.log(run.info.run_id, tags={EXPERIMENT_TAG: f"{tag}-exp", GIT_REF: tag})
    if output_of(project.root, "dvc", "config", "core.remote", check=False):
        output_of(project.root, "dvc", "push", "--all-tags")
    if remotes := output_of(project.root, "git", "remote").split():
        output_of(
            project.root, "git", "push", "origin" if "origin" in remotes else remotes[0], f"refs/tags/{tag}"
        )
    return tag


def _decide(tracker: Tracker, registry: Registry, run: Run, workspace: Project) -> Decision:
    new, params = load_record(tracker, run), workspace.params()
    champion = registry.champion()
    if champion is None:
        return against_controls(new.scored.figures, new.results.controls["val"], new.selection)
    earlier = tracker.client.get_run(str(champion.run_id)).data
    if changed := [key for key in _SAME_GROUND if earlier.params.get(key) != new.params.get(key)]:
        return Decision(
            False, f"{changed[0]} changed, so the champion cannot be scored fairly; promote by hand"
        )
    from paragen_core.comparison.rescoring import rescore

    log.info(f"Scoring the champion, version {champion.version}, on the current validation data")
    with downloaded_model(tracker.client, str(champion.run_id)) as folder:
        scored = rescore(folder, workspace.outputs, params.evaluate, workspace.settings.feature_cache)
    data_changed = earlier.tags["data_version"] != run.data.tags["data_version"]
    return against_champion(new.scored, scored, new.selection, data_changed, params.retrain.margin)
