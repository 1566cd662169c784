"""Gathering from MLflow all that a report, or a live leaderboard, shows."""

from collections.abc import Sequence
from typing import Any

from mlflow.entities import Run

from paragen.tasks.tracking.decisions import FAILED, decisions
from paragen.tasks.tracking.keys import AUTHOR, PUBLISHED, SWEEP_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.run_records import Records, figures_of, preset_of, state_of
from paragen.tasks.tracking.run_references import check_is_finished, find_runs
from paragen.tasks.tracking.sweep_records import outcomes_of, summary_of, trial_records, unfinished_trials
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.gathered import OTHER_DATA, Comparison, LeftOut
from paragen_core.comparison.rendering import day
from paragen_core.comparison.runs import RunRecord
from paragen_core.errors import UserError
from paragen_core.progress import tracked


def gather(records: Records, references: Sequence[str] = (), of_any_data: bool = False) -> Comparison:
    """With no references: every run on the newest run's validation data, and the decisions so far."""
    records.refresh()
    return _named(records, references) if references else _everything(records, of_any_data)


def newest_result(runs: Sequence[Run]) -> Run:
    """Its validation data is today's."""
    if not (newest := next((run for run in runs if PUBLISHED in run.data.tags), None)):
        raise UserError("This project has no finished run yet. Start with: paragen run")
    return newest


def _everything(records: Records, of_any_data: bool) -> Comparison:
    runs = records.tracker.runs()
    today, shown, left_out = newest_result(runs).data.tags["val_version"], [], []
    for run in runs:
        tags, info = run.data.tags, run.info
        if PUBLISHED in tags and (of_any_data or tags["val_version"] == today):
            shown.append(run)
        elif SWEEP_TAG not in tags and tags.get("decision") != FAILED:
            why = OTHER_DATA if PUBLISHED in tags else state_of(run)
            is_champion = info.run_id == records.champion
            left_out.append(LeftOut(info.run_id, info.run_name, info.start_time, why, "", is_champion))
    events = decisions(records.tracker, runs)
    has_failed = events and events[-1].what == FAILED
    notes = [f"The last round of retraining, on {day(events[-1].time)}, failed."] if has_failed else []
    loaded = [records.of(run) for run in tracked(shown, len(shown), "reading runs")]
    return Comparison(loaded, left_out, events, notes)


def _named(records: Records, references: Sequence[str]) -> Comparison:
    """A sweep stands for its trials."""
    tracker, left_out = records.tracker, []
    found: list[RunRecord] = []
    for run in (run for reference in references for run in find_runs(tracker, reference)):
        if (summary := summary_of(tracker, run)) and outcomes_of(summary):
            found += trial_records(summary, records.by_id)
            left_out += unfinished_trials(summary, run.info.start_time)
        else:
            check_is_finished(run)
            found.append(records.of(run))
    once = {record.id: record for record in found}
    return Comparison(list(once.values()), left_out)


def listing(tracker: Tracker) -> list[dict[str, Any]]:
    """Every run but the sweeps' own, oldest first."""
    champion = Registry(tracker).champion()
    return [
        {
            "run_id": run.info.run_id,
            "name": run.info.run_name,
            "preset": preset_of(run),
            "author": run.data.tags.get(AUTHOR, ""),
            "state": state_of(run),
            "decision": run.data.tags.get("decision"),
            "reason": run.data.tags.get("reason"),
            "champion": bool(champion and champion.run_id == run.info.run_id),
            "val_version": run.data.tags.get("val_version"),
            "metrics": {split: found for split in ("val", "test") if (found := figures_of(run, split))},
        }
        for run in reversed(tracker.runs())
        if SWEEP_TAG not in run.data.tags
    ]
