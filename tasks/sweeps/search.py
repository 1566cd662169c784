"""Which trial a sweep runs next. Optuna's database holds the state, so a killed sweep resumes."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from paragen.tasks.servers.launching import sqlite_url
from paragen_core.config.params import Document, flatten, validate
from paragen_core.config.sweep import Range, Sweep, effect, with_changes
from paragen_core.errors import UserError
from paragen_core.training.status import SELECTION, Epoch

_DRAWS_PER_TRIAL = 30


@dataclass(frozen=True)
class Trial:
    handle: optuna.Trial
    changes: dict[str, Any]
    training: str
    """Equal for trials that differ only in decoding."""

    @property
    def number(self) -> int:
        return int(self.handle.user_attrs["number"])


class Search:
    def __init__(self, sweep: Sweep, base: Document, database: Path) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._sweep, self._base, self._lock = sweep, base, threading.Lock()
        pruning = sweep.pruning
        self._storage = optuna.storages.RDBStorage(sqlite_url(database))
        self.study = optuna.create_study(
            storage=self._storage,
            study_name="sweep",
            direction="maximize",
            load_if_exists=True,
            pruner=optuna.pruners.MedianPruner(pruning.after_trials, pruning.after_epochs)
            if pruning
            else optuna.pruners.NopPruner(),
        )
        self._waiting = [self._reopen(trial) for trial in self.trials() if trial.state == TrialState.RUNNING]
        if sweep.method == "grid":
            self._plan_grid()

    def trials(self) -> list[FrozenTrial]:
        """Without the draws that only repeated an earlier trial."""
        return [trial for trial in self.study.trials if "number" in trial.user_attrs]

    @property
    def size(self) -> int:
        return (
            len(self.trials())
            if self._sweep.method == "grid"
            else max(self._sweep.trials or 0, len(self.trials()))
        )

    def next_trials(self) -> list[Trial]:
        """Trials that share one training, to be run one after the other. Empty at the end."""
        with self._lock:
            if not self._waiting and self._sweep.method != "grid":
                self._draw()
            group = [trial for trial in self._waiting if trial.training == self._waiting[0].training]
            self._waiting = [trial for trial in self._waiting if trial not in group]
            return group

    def is_hopeless(self, trial: Trial, history: Sequence[Epoch]) -> bool:
        """Never once the training is over: stopping then would save nothing, and lose a result."""
        reported = self._storage.get_trial(self._id_of(trial.handle.number)).intermediate_values
        fresh = [epoch for epoch in history if SELECTION in epoch and int(epoch["epoch"]) not in reported]
        for epoch in fresh:
            trial.handle.report(epoch[SELECTION], int(epoch["epoch"]))
        if not fresh:
            return False
        last = validate(with_changes(self._base, trial.changes)).train.last_epoch
        return history[-1]["epoch"] < last and trial.handle.should_prune()

    def finish(self, trial: Trial, state: TrialState, score: float | None = None, **notes: Any) -> None:
        for key, value in notes.items():
            trial.handle.set_user_attr(key, value)
        self.study.tell(trial.handle, score, state)

    def _id_of(self, number: int) -> int:
        study = self._storage.get_study_id_from_name(self.study.study_name)
        return self._storage.get_trial_id_from_study_id_trial_number(study, number)

    def _reopen(self, trial: FrozenTrial) -> Trial:
        notes = trial.user_attrs
        return Trial(optuna.Trial(self.study, self._id_of(trial.number)), notes["changes"], notes["training"])

    def _effects(self, changes: dict[str, Any]) -> tuple[str, str]:
        try:
            params = validate(with_changes(self._base, changes))
        except UserError:  # it becomes a trial, which then fails with this error
            return repr(changes), repr(changes)
        return effect(params), effect(params, of_training_alone=True)

    def _admit(self, handle: optuna.Trial, changes: dict[str, Any], number: int) -> None:
        whole, training = self._effects(changes)
        for key, value in {
            "changes": changes,
            "effect": whole,
            "training": training,
            "number": number,
        }.items():
            handle.set_user_attr(key, value)
        self._waiting.append(Trial(handle, changes, training))

    def _plan_grid(self) -> None:
        choices, seen = self._sweep.choices, {trial.user_attrs["effect"] for trial in self.trials()}
        for values in itertools.product(*choices.values()):
            changes = dict(zip(choices, values, strict=True))
            if (whole := self._effects(changes)[0]) not in seen and len(seen) != self._sweep.trials:
                seen.add(whole)
                self._admit(self.study.ask(), changes, len(seen))

    def _draw(self) -> None:
        sweep = self._sweep
        known = {trial.user_attrs["effect"]: trial for trial in self.trials()}
        space = {key: self._distribution(key, values) for key, values in sweep.parameters.items()}
        for attempt in range(_DRAWS_PER_TRIAL * (len(known) < (sweep.trials or 0))):
            # A seed for each draw: a study that is reloaded with one seed repeats its first trials.
            seed = (sweep.sampler_seed * 1_000_003 + len(self.study.trials)) % 2**32
            informed = sweep.method == "tpe" and attempt < 3
            self.study.sampler = (optuna.samplers.TPESampler if informed else optuna.samplers.RandomSampler)(
                seed=seed
            )
            handle = self.study.ask(space)
            changes = {
                key: sweep.choices[key][v] if key in sweep.choices else v for key, v in handle.params.items()
            }
            if self._effects(changes)[0] not in known:
                self._admit(handle, changes, len(known) + 1)
                return
            self.study.tell(handle, state=TrialState.FAIL)

    def _distribution(self, key: str, values: list[Any] | Range) -> BaseDistribution:
        if isinstance(values, list):
            return CategoricalDistribution(range(len(values)))
        # The parameter decides, not the spelling: `low: 0, high: 3` for beta is not four values.
        settled = dict(flatten(validate(with_changes(self._base, {key: values.low})).model_dump()))[key]
        if isinstance(settled, int):
            return IntDistribution(int(values.low), int(values.high), log=values.log)
        return FloatDistribution(values.low, values.high, log=values.log)
