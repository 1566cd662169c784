"""The tasks of a retraining round: refreshing the data, pushing, rescoring champions, and promoting."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion

from paragen.tasks.defining import task
from paragen.tasks.project.data_import import import_data
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.outcomes import concluded
from paragen.tasks.tracking.approval import hold
from paragen.tasks.tracking.model_references import downloaded_model
from paragen.tasks.tracking.registry import BENCHMARK, Registry
from paragen.tasks.tracking.run_records import unseen_by
from paragen.tasks.tracking.tracker import Tracker, TrackingError, reaching_mlflow
from paragen.tasks.versioning.pushing import push_round
from paragen_core.comparison.promotion import Contest, Decision, too_small
from paragen_core.config.prepare import COPY_FOLDER
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.progress import log


# A source may lie on a network share, or be half written.
@task("refresh the data", retry_on=(UserError, OSError))
def refresh_data(workspace: Project) -> None:
    """Only if the parameters name the project's copy of its source."""
    named, source = workspace.params().prepare.source, workspace.settings.data_source
    source = source and workspace.home / source.expanduser()
    if not source or named.kind != "files" or not _is_copy_of(source, PurePosixPath(named.path)):
        message = f"Using {named.path if named.kind == 'files' else 'the scenes'}, as prepare.source says"
        if not source and named.kind == "files" and PurePosixPath(named.path).is_relative_to(COPY_FOLDER):
            message += ". It is not refreshed: this machine has no setting data_source"
        log.info(message)
        return concluded(None, message)
    log.info(f"Refreshing the data from {source}")
    path = json.dumps(import_data(source, workspace.root), ensure_ascii=False)
    workspace.save_params(workspace.edited_params(None, [f"prepare.source.path={path}"])[0])
    return concluded(None, f"Copied {source}")


def _is_copy_of(source: Path, path: PurePosixPath) -> bool:
    if not path.is_relative_to(COPY_FOLDER):
        return False
    within = path.relative_to(COPY_FOLDER).parts
    return source.parts[-len(within) :] == within if within else not source.is_file()


@task("push", "push {tag}", retry_on=(UserError,))
def push(project: Project, workspace: Project, tag: str) -> None:
    return concluded(None, f"Pushed to {' and '.join(push_round(project, workspace, tag))}.")


@task("rescore", "rescore the champion", retry_on=(TrackingError,))
def rescore_champions(workspace: Project, versions: Sequence[ModelVersion]) -> Contest | Decision:
    """The workspace's model against the champion and its benchmark, or else why that cannot be done."""
    from paragen.tasks.compute.scoring import let_the_judge_look, paragraphs_by
    from paragen_core.comparison.rescoring import rescore

    tracker, prepared = Tracker(workspace), Prepared(workspace.outputs["prepare"])
    runs, everything = [str(version.run_id) for version in versions], prepared.items("val")
    with ExitStack() as downloads:
        with reaching_mlflow():
            unseen = set.intersection(*(unseen_by(tracker, run_id, prepared) for run_id in runs))
            items = [item for item in everything if item.name in unseen]
            images = len({item.digest for item in items})
            if left_out := len({item.digest for item in everything}) - images:
                log.info(f"Leaving out {left_out} validation images that a champion may have been trained on")
            if refusal := too_small(images):
                return concluded(refusal, refusal.reason)
            folders = [downloads.enter_context(downloaded_model(tracker.client, run_id)) for run_id in runs]
        numbers = " and ".join(f"version {version.version}" for version in versions)
        log.info(f"Scoring {numbers} on the current validation data")
        earlier = [paragraphs_by(folder, items, workspace) for folder in folders]
    config = workspace.params().evaluate
    let_the_judge_look(workspace, config, items)
    scored = rescore(earlier, items, workspace.outputs, config, workspace.settings.feature_cache)
    return concluded(Contest(images, *scored), f"Scored {numbers} on {images} images.")


@task("promote", "promote or refuse", retry_on=(TrackingError,))
@reaching_mlflow()
def record_decision(
    tracker: Tracker,
    run: Run,
    decision: Decision,
    rival: ModelVersion | None,
    tags: Mapping[str, str],
    needs_approval: bool = False,
) -> ModelVersion:
    """Registers the model, and moves the alias if it is promoted. `rival` is the champion that it met."""
    registry, reason = Registry(tracker), decision.reason
    champion = registry.champion()
    if champion and champion.run_id not in (run.info.run_id, rival and rival.run_id):
        raise UserError("The champion was changed by hand during this round. Run the round again.")
    version = registry.register(run)
    registry.tag(version, tags)
    if decision.lacks_evidence:
        reason += f". To promote it by hand: paragen promote {run.info.run_id}"
    if decision.promoted:
        benchmark = version if decision.is_benchmark or not rival else registry.benchmark_of(rival)
        registry.tag(version, {BENCHMARK: str(benchmark.version)})
        if needs_approval:
            hold(registry, version, reason, rival)
        else:
            registry.promote(version, reason)
    else:
        registry.decide(version, "refused", reason)
    version = registry.version(str(version.version))
    return concluded(version, f"Version {version.version}, {version.tags['decision']}: {reason}")
