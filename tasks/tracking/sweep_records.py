"""Reading a sweep's trials back from its summary."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlflow.entities import Run

from paragen.tasks.tracking.keys import SWEEP_SUMMARY, SWEEP_TAG
from paragen.tasks.tracking.run_records import has_artifact
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.gathered import LeftOut
from paragen_core.comparison.names import trial_name
from paragen_core.comparison.runs import RunRecord
from paragen_core.files import read_json

Summary = Mapping[str, Any]


def summary_of(tracker: Tracker, run: Run) -> Summary | None:
    """None for all but a sweep that has ended."""
    if SWEEP_TAG not in run.data.tags or not has_artifact(tracker, run.info.run_id, SWEEP_SUMMARY):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        summary: Summary = read_json(
            Path(tracker.client.download_artifacts(run.info.run_id, SWEEP_SUMMARY, scratch))
        )
    return summary


def outcomes_of(summary: Summary) -> list[dict[str, Any]]:
    return [outcome for trial in summary["trials"] for outcome in trial["runs"]]


def _swept(summary: Summary) -> dict[str, bool]:
    """Summaries up to 0.3.0 do not say."""
    first, *others = (trial["params"] for trial in summary["trials"])
    differing = {key: False for key in first if any(other[key] != first[key] for other in others)}
    return dict(summary.get("swept", differing))


def _name(summary: Summary, trial: Mapping[str, Any], label: str, preset: str) -> str:
    varied = {key: trial["params"][key] for key in _swept(summary)}
    return trial_name(summary["name"], label, varied, trial["params"].get("preset", preset))


def trial_records(summary: Summary, load: Callable[[str], RunRecord]) -> list[RunRecord]:
    """Named as this sweep's trials, even those that an earlier sweep had made."""
    records, best = [], summary.get("best") or {}
    for trial in summary["trials"]:
        # Up to 0.3.0, test scores were on runs of their own.
        tested = (best if best.get("number") == trial["number"] else trial).get("test_runs", [])
        for run_id, outcome in {o["run_id"]: o for o in [*trial["runs"], *tested]}.items():
            record = load(run_id)
            label = outcome["experiment"].removeprefix(f"{summary['name']}-").replace("-test", "")
            name, preset = _name(summary, trial, label, record.preset), trial["params"].get("preset")
            records.append(replace(record, name=name, swept=_swept(summary), preset=preset or record.preset))
    return records


def unfinished_trials(summary: Summary, started: int) -> list[LeftOut]:
    unfinished = {_name(summary, t, str(t["number"]), ""): t for t in summary["trials"] if not t["runs"]}
    return [LeftOut("", name, started, t["state"], t["error"] or "") for name, t in unfinished.items()]
