"""Scoring earlier runs on today's validation data, for one report. MLflow keeps the scores that they had."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from mlflow.entities import Run

from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.gathering import gather, newest_result
from paragen.tasks.tracking.keys import EXPERIMENT_TAG, GIT_REF
from paragen.tasks.tracking.model_references import downloaded_model
from paragen.tasks.tracking.run_records import Records, unseen_by
from paragen.tasks.tracking.tracker import Tracker
from paragen.tasks.versioning.workspaces import close_workspace, experiments, open_workspace_at
from paragen_core.comparison.gathered import Comparison, LeftOut
from paragen_core.comparison.leaderboard import one_per_model
from paragen_core.comparison.names import as_stored
from paragen_core.comparison.rendering import counted
from paragen_core.comparison.rescoring import paragraphs_of, scored_anew
from paragen_core.comparison.runs import RunRecord
from paragen_core.data.prepared import Item, Prepared
from paragen_core.errors import UserError
from paragen_core.progress import log
from paragen_core.stages.evaluate import split_version


def rescored(records: Records, references: Sequence[str]) -> Comparison:
    """All are scored on the same images: those of today's that none of them was trained on."""
    tracker, comparison = records.tracker, gather(records, references, of_any_data=True)
    newest = newest_result(tracker.runs())
    version, runs = newest.data.tags["val_version"], one_per_model(comparison.records)
    if all(run.val_version == version for run in runs):
        return comparison
    with _holding_the_data_of(tracker.project, newest) as today:
        prepared = Prepared(today.outputs["prepare"])
        items = everything = prepared.items("val")
        kept, left_out = [], list(comparison.left_out)
        for run in runs:
            is_old = run.val_version != version
            unseen = unseen_by(tracker, run.id, prepared) if is_old and run.model else None
            remaining = [item for item in items if unseen is None or item.name in unseen]
            if why := is_old and _obstacle(run, newest, len(remaining), len(everything)):
                left_out.append(LeftOut(run.id, run.name, run.started, why, is_champion=run.is_champion))
            else:
                kept.append(run)
                items = remaining
        if not kept:
            raise UserError(f"No run can be rescored. {Comparison([], left_out).what_is_left_out}")
        config = as_stored({"evaluate": today.params().evaluate.model_dump()}).items()
        is_whole = len(items) == len(everything)
        scored = [
            run
            if is_whole and run.val_version == version and config <= run.params.items()
            else _rescore(tracker, today, run, items, run.val_version == version)
            for run in kept
        ]
    older, unused = sum(run.val_version != version for run in kept), len(everything) - len(items)
    note = f"{counted(older, 'older run')} rescored on today's validation data"
    note += f", without {counted(unused, 'image')} that some may have been trained on." if unused else "."
    return Comparison(scored, left_out, comparison.events, [*comparison.notes, note])


def _obstacle(run: RunRecord, newest: Run, remaining: int, images: int) -> str | None:
    if not run.model:
        return "added for other images, with no model to describe these"
    if run.params.get("extract.precomputed", "None") not in (
        "None",
        newest.data.params.get("extract.precomputed"),
    ):
        return "made from other precomputed features"
    return "trained on too many of today's images" if remaining < max(2, images / 2) else None


@contextmanager
def _holding_the_data_of(project: Project, run: Run) -> Iterator[Project]:
    """A round or a sweep prepares its data in a private copy, and leaves it in DVC's cache."""
    tags, prepared = run.data.tags, project.outputs["prepare"]
    if prepared.is_dir() and split_version(Prepared(prepared).items("val")) == tags["val_version"]:
        yield project
        return
    lacking = f"The data of the newest run, {run.info.run_name}, is not here."
    remedy = "Get it with `git fetch --tags` and `dvc fetch --all-tags`, or make a newer run: paragen run"
    if not (commit := tags.get(GIT_REF) or experiments(project).get(tags.get(EXPERIMENT_TAG, ""))):
        raise UserError(f"{lacking} Put it into the project, or make a newer run: paragen run")
    with project.exclusively("rescoring"):
        try:
            workspace = open_workspace_at(project, "rescore", commit)
        except UserError as error:
            raise UserError(f"{lacking} {remedy}\n{error}") from None
        yield workspace
        close_workspace(workspace)


def _rescore(
    tracker: Tracker, today: Project, run: RunRecord, items: Sequence[Item], is_new: bool
) -> RunRecord:
    log.info(f"Scoring {run.name}")
    cache, names = today.settings.feature_cache, [item.name for item in items]
    texts = _paragraphs_kept_by(tracker, run) if is_new else {}
    if not texts.keys() >= set(names):
        with downloaded_model(tracker.client, run.id) as folder:
            texts = dict(zip(names, paragraphs_of(folder, items, today.outputs, cache), strict=True))
    record = scored_anew(run, {name: texts[name] for name in names}, today.outputs, today.params(), cache)
    return record if is_new else replace(record, is_rescored=True)


def _paragraphs_kept_by(tracker: Tracker, run: RunRecord) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        table = pd.read_parquet(
            Path(tracker.client.download_artifacts(run.id, "evaluate/val.parquet", scratch))
        )
    return dict(zip(table["image_id"], table["prediction"], strict=True))
