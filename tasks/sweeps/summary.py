"""What a sweep found, and the MLflow run that holds its trials and its report."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any, Self

from optuna.trial import FrozenTrial, TrialState

from paragen.tasks.project.folder import Project
from paragen.tasks.sweeps.trials import Outcome, by_rank
from paragen.tasks.tracking.keys import (
    EXPERIMENT_TAG,
    KEY_SCORES,
    NAMED,
    PARENT,
    PRESET,
    RUN_NAME,
    SWEEP_SUMMARY,
    SWEEP_TAG,
    SWEPT,
)
from paragen.tasks.tracking.lifecycle import running
from paragen.tasks.tracking.run_records import Records
from paragen.tasks.tracking.sweep_records import Summary, trial_records, unfinished_trials
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen_core.comparison.gathered import Comparison
from paragen_core.comparison.leaderboard import leaderboard
from paragen_core.comparison.leads import mean_figures
from paragen_core.comparison.report import html_report
from paragen_core.comparison.runs import RunRecord
from paragen_core.config.sweep import Sweep
from paragen_core.evaluation.results import Figures

_STATES = {TrialState.COMPLETE: "complete", TrialState.FAIL: "failed", TrialState.PRUNED: "pruned"}


class SweepRun(ExitStack):
    @reaching_mlflow()
    def __init__(self, project: Project, name: str, sweep: Sweep) -> None:
        super().__init__()
        self.name, self._tracker = name, Tracker(project)
        self._client = client = self._tracker.client
        earlier = [run.info.run_id for run in self._tracker.runs_tagged(SWEEP_TAG, name)]
        self.run_id: str = earlier[0] if earlier else self._tracker.create_run(name, {SWEEP_TAG: name})
        self.swept, self._records = sweep.varied, Records(self._tracker)
        self._started = client.get_run(self.run_id).info.start_time
        client.log_dict(self.run_id, sweep.model_dump(), "sweep.json")

    def __enter__(self) -> Self:
        self.enter_context(running(self._tracker, self.run_id))
        self.callback(self._tracker.close_dead_runs)  # those of pruned trials
        return self

    @reaching_mlflow()
    def adopt(self, outcome: Outcome, name: str, preset: str) -> None:
        """A result that an earlier sweep also had stays that sweep's child, and a given name stays."""
        has = self._client.get_run(outcome.run_id).data.tags
        tags = {EXPERIMENT_TAG: outcome.experiment, SWEPT: json.dumps(self.swept), PRESET: preset}
        tags[PARENT] = has.get(PARENT, self.run_id)
        if tags[PARENT] == self.run_id and NAMED not in has:
            tags[RUN_NAME] = name
        self._tracker.log(outcome.run_id, tags=tags)

    @reaching_mlflow()
    def records(self, summary: Summary) -> list[RunRecord]:
        self._records.refresh()
        return trial_records(summary, self._records.by_id)

    def with_test_scores(self, best: dict[str, Any], outcomes: Sequence[Outcome]) -> dict[str, Any]:
        runs = list(map(asdict, outcomes))
        return best | {"metrics": _mean_metrics(runs), "test_runs": runs}

    @reaching_mlflow()
    def attach(self, summary: dict[str, Any]) -> None:
        self._client.log_dict(self.run_id, summary, SWEEP_SUMMARY)
        if records := self.records(summary):
            report = html_report(self.name, Comparison(records, unfinished_trials(summary, self._started)))
            self._client.log_text(self.run_id, report, "report.html")
            tags = {"mlflow.note.content": " ".join(summary["findings"])}
            # The dashboard folds a sweep's trials away, and would have nothing to chart.
            best = summary["best"]["metrics"]["val"] | {"selection": summary["best"]["score"]}
            scores = {key: best[name] for name, key in KEY_SCORES.items() if best.get(name) is not None}
            self._tracker.log(self.run_id, {"best_val_selection": best["selection"], **scores}, tags=tags)


def _mean_metrics(runs: Sequence[dict[str, Any]]) -> dict[str, Figures]:
    splits = runs[0]["metrics"] if runs else {}
    return {split: mean_figures([run["metrics"][split] for run in runs]) for split in splits}


def _describe(trial: FrozenTrial) -> dict[str, Any]:
    notes = trial.user_attrs
    runs = notes.get("runs", [])
    return {
        "number": notes["number"],
        "state": _STATES[trial.state],
        "params": notes["changes"],
        "rank": None,
        "score": None,
        "seed_scores": [],
        "metrics": _mean_metrics(runs),
        "stages": runs[0]["stages"] if runs else {},
        "runs": runs,
        "error": notes.get("error"),
    }


def summarise(parent: SweepRun, trials: Sequence[FrozenTrial]) -> dict[str, Any]:
    """The ranks, the scores and the verdict are the leaderboard's, as a report of the sweep has them."""
    described = list(map(_describe, trials))
    summary: dict[str, Any] = {"name": parent.name, "run_id": parent.run_id, "best": None, "findings": []}
    summary |= {"swept": parent.swept, "trials": described}
    if not (records := parent.records(summary)):
        return summary
    board = leaderboard(records)
    rows = {run.id: row for row in board.rows for run in row.runs}
    for trial in described:
        if trial["runs"]:
            row = rows[trial["runs"][0]["run_id"]]
            trial |= {"rank": row.rank, "score": row.score, "seed_scores": row.seed_scores}
    return summary | {"best": by_rank(described)[0], "findings": board.findings}
