"""What a sweep found, and the MLflow run that holds its trials and its report."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from statistics import fmean
from typing import Any, Self

from optuna.trial import FrozenTrial, TrialState

from paragen.tasks.project.folder import Project
from paragen.tasks.sweeps.trials import Outcome
from paragen.tasks.tracking.lifecycle import running
from paragen.tasks.tracking.run_records import SWEEP_SUMMARY, SWEEP_TAG, load_record, trial_runs
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen_core.comparison.findings import verdict
from paragen_core.comparison.leads import Scored
from paragen_core.comparison.report import html_report
from paragen_core.comparison.runs import RunRecord
from paragen_core.config.sweep import Sweep
from paragen_core.evaluation.results import Figures

_STATES = {TrialState.COMPLETE: "complete", TrialState.FAIL: "failed", TrialState.PRUNED: "pruned"}
_PARENT = "mlflow.parentRunId"


class SweepRun(ExitStack):
    @reaching_mlflow()
    def __init__(self, project: Project, name: str, sweep: Sweep) -> None:
        super().__init__()
        self.name, self._tracker = name, Tracker(project)
        self._client = client = self._tracker.client
        earlier = self._tracker.runs_tagged(SWEEP_TAG, name)
        run = (
            earlier[0]
            if earlier
            else client.create_run(self._tracker.experiment, tags={SWEEP_TAG: name}, run_name=name)
        )
        self.run_id: str = run.info.run_id
        self._records: dict[str, RunRecord] = {}
        client.log_dict(self.run_id, sweep.model_dump(), "sweep.json")

    def __enter__(self) -> Self:
        self.enter_context(running(self._tracker, self.run_id))
        self.callback(self._tracker.close_dead_runs)  # those of pruned trials
        return self

    @reaching_mlflow()
    def adopt(self, run_id: str) -> None:
        """A result that an earlier sweep also had stays that sweep's child."""
        if _PARENT not in self._client.get_run(run_id).data.tags:
            self._tracker.log(run_id, tags={_PARENT: self.run_id})

    @reaching_mlflow()
    def record(self, run_id: str) -> RunRecord:
        if run_id not in self._records:
            self._records[run_id] = load_record(self._tracker, self._client.get_run(run_id))
        return self._records[run_id]

    def with_test_scores(self, best: dict[str, Any], outcomes: Sequence[Outcome]) -> dict[str, Any]:
        runs = list(map(asdict, outcomes))
        return best | {"metrics": _mean_metrics(runs), "test_runs": runs}

    @reaching_mlflow()
    def attach(self, summary: dict[str, Any]) -> None:
        self._client.log_dict(self.run_id, summary, SWEEP_SUMMARY)
        if ids := trial_runs(summary):
            self._client.log_text(
                self.run_id, html_report(self.name, list(map(self.record, ids))), "report.html"
            )
            tags = {"mlflow.note.content": " ".join(summary["findings"])}
            self._tracker.log(self.run_id, {"best_val_selection": summary["best"]["score"]}, tags=tags)


def _mean_metrics(runs: Sequence[dict[str, Any]]) -> dict[str, Figures]:
    def mean(split: str, name: str) -> float | None:
        defined = [value for run in runs if (value := run["metrics"][split].get(name)) is not None]
        return fmean(defined) if defined else None

    first = runs[0]["metrics"] if runs else {}
    return {split: {name: mean(split, name) for name in figures} for split, figures in first.items()}


def _describe(trial: FrozenTrial) -> dict[str, Any]:
    notes = trial.user_attrs
    runs = notes.get("runs", [])
    return {
        "number": notes["number"],
        "state": _STATES[trial.state],
        "params": notes["changes"],
        "score": trial.value if runs else None,
        "metrics": _mean_metrics(runs),
        "stages": runs[0]["stages"] if runs else {},
        "runs": runs,
        "error": notes.get("error"),
    }


def summarise(parent: SweepRun, trials: Sequence[FrozenTrial], selection: Sequence[str]) -> dict[str, Any]:
    described = list(map(_describe, trials))
    ranking = sorted((trial for trial in described if trial["runs"]), key=lambda trial: -trial["score"])
    scored = [
        Scored.mean([parent.record(run["run_id"]).scored for run in trial["runs"]]) for trial in ranking
    ]
    return {
        "name": parent.name,
        "run_id": parent.run_id,
        "best": ranking[0] if ranking else None,
        "findings": verdict(scored[0], scored[1:], selection) if ranking else [],
        "trials": described,
    }
