"""Reading finished runs back from MLflow."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from paragen.tasks.tracking.tracker import PUBLISHED, Tracker
from paragen_core.comparison.leads import Scored
from paragen_core.comparison.runs import RunRecord, Sample, selection_of
from paragen_core.data.prepared import Prepared
from paragen_core.data.seen import trained_on
from paragen_core.errors import UserError
from paragen_core.evaluation.results import Results
from paragen_core.files import read_json
from paragen_core.progress import log, tracked

SWEEP_TAG, SWEEP_SUMMARY = "sweep", "summary.json"
TRAINING_PICTURES = "training_pictures.parquet"


def find_run(tracker: Tracker, reference: str) -> Run:
    """By its id, by the first characters of its id, or by its name."""
    try:
        if re.fullmatch("[0-9a-f]{32}", reference):
            return tracker.client.get_run(reference)
    except MlflowException as error:
        raise UserError(f"The run {reference} cannot be read: {error.message}") from error
    runs = tracker.runs()
    found = [run for run in runs if run.info.run_name == reference]
    found = found or [run for run in runs if len(reference) >= 6 and run.info.run_id.startswith(reference)]
    if len(found) != 1:
        raise UserError(
            f"{len(found) or 'No'} runs match {reference!r}. Give a run's id, as the dashboard shows it."
        )
    return found[0]


def finished_run(tracker: Tracker, reference: str) -> Run:
    run = find_run(tracker, reference)
    if PUBLISHED not in run.data.tags:
        raise UserError(f"The run {run.info.run_name} has no model and no scores. Choose a finished run.")
    return run


def runs_to_report(tracker: Tracker, references: Sequence[str]) -> list[Run]:
    """A sweep stands for its trials. With no references: every run on the newest run's validation data."""
    if references:
        ids = [i for reference in references for i in _stands_for(tracker, find_run(tracker, reference))]
        return list({run.info.run_id: run for run in (finished_run(tracker, i) for i in ids)}.values())
    runs = tracker.runs_tagged(PUBLISHED, "true")
    if not runs:
        raise UserError("This project has no finished run yet. Start with: paragen run")
    comparable = [run for run in runs if run.data.tags["val_version"] == runs[0].data.tags["val_version"]]
    if len(comparable) < len(runs):
        log.info(f"Left out {len(runs) - len(comparable)} runs that were scored on other validation data")
    return comparable


def _stands_for(tracker: Tracker, run: Run) -> list[str]:
    run_id = run.info.run_id
    if SWEEP_TAG not in run.data.tags or not has_artifact(tracker, run_id, SWEEP_SUMMARY):
        return [run_id]
    with tempfile.TemporaryDirectory() as scratch:
        summary = read_json(Path(tracker.client.download_artifacts(run_id, SWEEP_SUMMARY, scratch)))
    return trial_runs(summary) or [run_id]


def has_artifact(tracker: Tracker, run_id: str, name: str) -> bool:
    return name in {artifact.path for artifact in tracker.client.list_artifacts(run_id)}


def trial_runs(summary: Mapping[str, Any]) -> list[str]:
    return [run["run_id"] for trial in summary["trials"] for run in trial["runs"]]


def unseen_by(tracker: Tracker, run_id: str, prepared: Prepared) -> set[str]:
    """The names of today's validation items that a run's model was not trained on."""
    download = partial(tracker.client.download_artifacts, run_id)
    with tempfile.TemporaryDirectory() as scratch:
        if has_artifact(tracker, run_id, TRAINING_PICTURES):
            seen = trained_on(Path(download(TRAINING_PICTURES, scratch)), prepared)
            return {item.name for item in prepared.items("val") if item.image_id not in seen}
        # Runs up to 0.2.0 recorded only what they held out.
        return set(pd.read_parquet(download("evaluate/val.parquet", scratch))["image_id"])


def load_records(tracker: Tracker, runs: Sequence[Run]) -> list[RunRecord]:
    return [load_record(tracker, run) for run in tracked(runs, len(runs), "reading runs")]


def load_record(tracker: Tracker, run: Run, split: str = "val") -> RunRecord:
    run_id = run.info.run_id
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(tracker.client.download_artifacts(run_id, "evaluate", scratch))
        results = Results.load(folder)
        samples = [
            Sample(
                s["image_id"],
                s["paragraph"],
                s["reference"],
                (folder / s["thumbnail"]).read_bytes() if s["thumbnail"] else None,
                s.get("sentences", []),
            )
            for s in read_json(folder / "samples.json")
        ]
        return RunRecord(
            id=run_id,
            name=run.info.run_name,
            params=run.data.params,
            selection=selection_of(run.data.params),
            val_version=run.data.tags["val_version"],
            results=results,
            scored=Scored(results.scores[split], pd.read_parquet(folder / f"{split}_resamples.parquet")),
            history=read_json(Path(tracker.client.download_artifacts(run_id, "history.json", scratch))),
            samples=samples,
        )
