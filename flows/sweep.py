"""A sweep: trials side by side, ranked on validation, and the winner alone scored on test."""

import contextvars
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from statistics import fmean
from typing import Any

from optuna import TrialPruned
from optuna.trial import TrialState
from prefect import flow

from paragen.tasks.pipeline import reproduce
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.outcomes import concluded, show_table
from paragen.tasks.sweeps.search import Search, Trial
from paragen.tasks.sweeps.summary import SweepRun, summarise
from paragen.tasks.sweeps.trials import Outcome, by_rank, lanes
from paragen.tasks.tracking.keys import NAME_VARIABLE, PARENT_VARIABLE
from paragen.tasks.trial import run_trial
from paragen.tasks.versioning.stages import code_digests
from paragen.tasks.versioning.workspaces import close_workspace, open_workspace
from paragen_core.comparison.names import as_stored, nearest_preset, trial_name
from paragen_core.config.params import Document, validate, write_document
from paragen_core.config.sweep import Sweep, with_changes
from paragen_core.errors import StageError, UserError
from paragen_core.evaluation.results import selection_score
from paragen_core.files import value_digest
from paragen_core.outages import OutageError
from paragen_core.progress import log, progress_bar
from paragen_core.training.status import Epoch


@flow(name="sweep", persist_result=False)
def sweep_flow(title: str, sweep: Sweep) -> dict[str, Any]:
    project = Project.find()
    base = with_changes(project.edited_params(None, [])[0], {"generate.splits": ["val"]})
    first = open_workspace(project, "sweep-0")
    write_document(first.root / "params.yaml", base)
    # Once and in the open, before the trials, which then find the features in DVC's cache.
    reproduce(first, ["extract" if sweep.keeps_features(base) else "prepare"])
    # Other data, code or parameters make it another sweep. A larger `trials` continues this one.
    identity = [
        sweep.model_dump(exclude={"trials", "test"}),
        validate(base).model_dump(exclude={"retrain"}),
        code_digests(project),
        first.outputs.manifest("prepare").id,
    ]
    name = f"{re.sub(r'[^A-Za-z0-9]+', '-', title).strip('-') or 'sweep'}-{value_digest(identity)[:6]}"
    with SweepRun(project, name, sweep) as parent:
        runner = _Runner(project, sweep, base, name, parent)
        runner.run_all(first)
        summary = summarise(parent, runner.search.trials())
        best, has_test = summary["best"], first.outputs.manifest("prepare").summary["images"]["test"] > 1

        def tested(trial: dict[str, Any]) -> dict[str, Any]:
            log.info(f"Scoring trial {trial['number']} on test")
            return parent.with_test_scores(trial, runner.run_on_test(first, trial))

        if best and has_test and sweep.test == "all":
            summary["trials"] = [tested(trial) if trial["runs"] else trial for trial in summary["trials"]]
            summary["best"] = next(trial for trial in summary["trials"] if trial["number"] == best["number"])
        elif best and has_test and sweep.test == "winner":
            summary["best"] = tested(best)
        parent.attach(summary)
    close_workspace(first)
    rows = [
        {"trial": trial["number"], "state": trial["state"], "score": trial["score"]}
        | {key: str(value) for key, value in trial["params"].items()}
        for trial in by_rank(summary["trials"])
    ]
    show_table("trials", rows)
    verdict = [f"Trial {best['number']} wins, with {best['score']:.2f}." if best else "No trial finished."]
    show_table("verdict", [{"finding": finding} for finding in verdict + summary["findings"]])
    return concluded(summary, " ".join(verdict + summary["findings"]))


class _Runner:
    def __init__(self, project: Project, sweep: Sweep, base: Document, name: str, parent: SweepRun) -> None:
        self._project, self._base, self._name, self._parent = project, base, name, parent
        self._seeds = [{"train.seed": seed} for seed in sweep.seeds] if sweep.seeds else [{}]
        self._fixed = {key for key, values in sweep.choices.items() if len(values) == 1} - {"preset"}
        self._folder = project.state / "sweeps" / name
        self._folder.mkdir(parents=True, exist_ok=True)
        self.search = Search(sweep, base, self._folder / "study.db")
        params = validate(base)
        self._ranking = params.evaluate.ranking(params.train.selection.scores)
        self._trainings: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._stopping = threading.Event()
        self._lanes = lanes(project.settings)

    def run_all(self, first: Project) -> None:
        def finished() -> int:
            return sum(trial.state.is_finished() for trial in self.search.trials())

        log.info(
            f"Sweep {self._name}: {self.search.size} trials, {finished()} of them done, "
            f"{len(self._lanes)} at a time. Their logs are in {self._folder.relative_to(self._project.home)}"
        )
        with ThreadPoolExecutor(len(self._lanes)) as pool, progress_bar("trials") as show:
            work = [
                pool.submit(contextvars.copy_context().run, self._run_lane, lane, None if lane else first)
                for lane in range(len(self._lanes))
            ]
            try:
                while not all(lane.done() for lane in work):
                    show(finished(), self.search.size)
                    self._stopping.wait(1)
            finally:
                self._stopping.set()
        for lane in work:
            lane.result()

    def run_on_test(self, workspace: Project, best: dict[str, Any]) -> list[Outcome]:
        self._stopping.clear()
        changes = {**best["params"], "generate.splits": ["val", "test"]}
        return [
            self._run(workspace, 0, changes | seed, f"{best['number']}-test", "on test")
            for seed in self._seeds
        ]

    def _run_lane(self, lane: int, workspace: Project | None) -> None:
        while not self._stopping.is_set() and (group := self.search.next_trials()):
            workspace = workspace or open_workspace(self._project, f"sweep-{lane}")
            with self._trainings[group[0].training]:
                for index, trial in enumerate(group):
                    if self._run_trial(workspace, lane, trial) == TrialState.PRUNED:
                        for twin in group[index + 1 :]:
                            self._finish(twin, TrialState.PRUNED, "pruned")
                        break
        if workspace and lane:
            close_workspace(workspace)

    def _run_trial(self, workspace: Project, lane: int, trial: Trial) -> TrialState:
        try:
            outcomes = [
                self._run(
                    workspace,
                    lane,
                    trial.changes | seed,
                    str(trial.number),
                    self._varied(trial),
                    None if index else trial,
                )
                for index, seed in enumerate(self._seeds)
            ]
        except TrialPruned:
            return self._finish(trial, TrialState.PRUNED, "pruned")
        except OutageError:
            raise  # no fault of the trial's, which goes on when the sweep is run again
        except (UserError, StageError) as error:
            return self._finish(trial, TrialState.FAIL, f"failed: {error}", error=str(error))
        score = fmean(selection_score(outcome.metrics["val"], self._ranking) for outcome in outcomes)
        return self._finish(
            trial, TrialState.COMPLETE, f"{score:.2f}", score, runs=list(map(asdict, outcomes))
        )

    def _finish(
        self, trial: Trial, state: TrialState, result: str, score: float | None = None, **notes: Any
    ) -> TrialState:
        self.search.finish(trial, state, score, **notes)
        log.info(f"  trial {trial.number} ({self._varied(trial)}): {result}")
        return state

    def _varied(self, trial: Trial) -> str:
        return ", ".join(f"{key}={value}" for key, value in trial.changes.items() if key not in self._fixed)

    def _run(
        self,
        workspace: Project,
        lane: int,
        changes: dict[str, Any],
        label: str,
        about: str,
        prunable: Trial | None = None,
    ) -> Outcome:
        label += f"-seed{changes['train.seed']}" if self._seeds[0] else ""
        document = with_changes(self._base, changes)
        preset = changes.get("preset") or nearest_preset(as_stored(validate(document).model_dump()))
        name = trial_name(self._name, label, {key: changes[key] for key in self._parent.swept}, preset)
        outcome = run_trial(
            f"trial {label} ({about})",
            workspace,
            document,
            self._folder / f"{self._name}-{label}.log",
            {PARENT_VARIABLE: self._parent.run_id, NAME_VARIABLE: name} | self._lanes[lane],
            partial(self._watch, prunable),
        )
        if not outcome:
            raise TrialPruned
        if "test" not in outcome.metrics:  # those scores go onto the run that the trial has
            self._parent.adopt(outcome, name, preset)
        return outcome

    def _watch(self, prunable: Trial | None, history: Sequence[Epoch]) -> None:
        if self._stopping.is_set():
            raise KeyboardInterrupt
        if prunable and self.search.is_hopeless(prunable, history):
            raise TrialPruned
