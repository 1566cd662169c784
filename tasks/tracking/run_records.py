"""Reading finished runs back from MLflow."""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from paragen.tasks.tracking.keys import (
    AUTHOR,
    OTHER_RESULT_ID,
    PRESET,
    PUBLISHED,
    SWEEP_TAG,
    SWEPT,
    TRAINING_ID,
    TRAINING_PICTURES,
)
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.names import nearest_preset
from paragen_core.comparison.runs import RunRecord, read_evaluation, selection_of
from paragen_core.data.prepared import Prepared
from paragen_core.data.seen import trained_on
from paragen_core.evaluation.results import Figures
from paragen_core.files import read_json, value_digest

_STATES = {"RUNNING": "running", "SCHEDULED": "running", "FAILED": "failed", "KILLED": "stopped"}


def state_of(run: Run) -> str:
    is_whole = run.data.tags.keys() & {PUBLISHED, SWEEP_TAG}
    return _STATES.get(run.info.status, "finished" if is_whole else "not scored")


def figures_of(run: Run, split: str = "val") -> Figures:
    prefix = f"{split}_"
    return {key.removeprefix(prefix): v for key, v in run.data.metrics.items() if key.startswith(prefix)}


def preset_of(run: Run) -> str:
    return str(run.data.tags.get(PRESET) or nearest_preset(run.data.params))


def has_artifact(tracker: Tracker, run_id: str, name: str) -> bool:
    return name in {artifact.path for artifact in tracker.client.list_artifacts(run_id)}


def unseen_by(tracker: Tracker, run_id: str, prepared: Prepared) -> set[str]:
    """The names of today's validation items that a run's model was not trained on."""
    download = partial(tracker.client.download_artifacts, run_id)
    with tempfile.TemporaryDirectory() as scratch:
        if has_artifact(tracker, run_id, TRAINING_PICTURES):
            seen = trained_on(Path(download(TRAINING_PICTURES, scratch)), prepared)
            return {item.name for item in prepared.items("val") if item.image_id not in seen}
        # Runs up to 0.2.0 recorded only what they held out.
        return set(pd.read_parquet(download("evaluate/val.parquet", scratch))["image_id"])


class Records:
    """Reads each run's files once, however often it is asked for."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.champion: str | None = None
        self._read: dict[tuple[str, str | None], RunRecord] = {}

    def refresh(self) -> None:
        version = Registry(self.tracker).champion()
        self.champion = version.run_id if version else None

    def of(self, run: Run) -> RunRecord:
        key = run.info.run_id, run.data.tags.get(OTHER_RESULT_ID)  # which comes with its test scores
        if key not in self._read:
            self._read[key] = load_record(self.tracker, run)
        return replace(self._read[key], **_changeable(run), is_champion=run.info.run_id == self.champion)

    def by_id(self, run_id: str) -> RunRecord:
        return self.of(self.tracker.client.get_run(run_id))


def _changeable(run: Run) -> dict[str, Any]:
    tags = run.data.tags
    return {
        "name": run.info.run_name,
        "preset": preset_of(run),
        "swept": json.loads(tags.get(SWEPT, "{}")),
        "decision": tags.get("decision", ""),
        "reason": tags.get("reason", ""),
    }


def _model_of(run: Run) -> str:
    tags, params = run.data.tags, run.data.params
    decoding = {key: value for key, value in params.items() if key.startswith("generate.")}
    decoding.pop("generate.splits", None)
    return value_digest([tags[TRAINING_ID], tags["code_version.generate"], decoding]) if decoding else ""


def load_record(tracker: Tracker, run: Run, split: str = "val") -> RunRecord:
    # The client's own download would fetch the whole run again, twice for each call.
    tags, files = run.data.tags, get_artifact_repository(run.info.artifact_uri, tracker.uri)
    made_by = ("data_version", "features_version", "code_version.train", "code_version.generate")
    with tempfile.TemporaryDirectory() as scratch:
        return RunRecord(
            id=run.info.run_id,
            params=run.data.params,
            selection=selection_of(run.data.params),
            val_version=tags["val_version"],
            history=read_json(Path(files.download_artifacts("history.json", scratch))),
            author=tags.get(AUTHOR, ""),
            started=run.info.start_time,
            model=_model_of(run),
            origin=value_digest(list(map(tags.get, made_by))),
            **_changeable(run),
            **read_evaluation(Path(files.download_artifacts("evaluate", scratch)), split),
        )
