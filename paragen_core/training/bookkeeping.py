"""An epoch's scores and checkpoint, made in the background while the next epoch trains."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from paragen_core.training.checkpoints import PartialEpoch, Snapshot, TrainState, save_checkpoint
from paragen_core.training.status import SELECTION, Epoch

Scoring = Callable[[], Epoch]
"""The part of validation that no longer needs the model."""


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The first with the highest selection score, or the last where none was scored."""
    return max((e for e in history if SELECTION in e), key=lambda e: e[SELECTION], default=history[-1])


class Bookkeeper:
    """At most one epoch behind. An epoch joins the history only once its checkpoint is whole."""

    def __init__(self, folder: Path, state: TrainState, report: Callable[[], None]) -> None:
        self._folder, self._state, self._report = folder, state, report
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """What stops a training may break its scoring too, and that error must not hide the cause."""
        with self._thread:
            if kind is None:
                self._catch_up()

    def close_epoch(self, losses: Epoch, scoring: Scoring) -> None:
        self._catch_up()
        self._pending = self._thread.submit(self._close, self._state.snapshot(), losses, scoring)

    def save_within_epoch(self, partial: PartialEpoch) -> None:
        self._catch_up()
        state = self._state
        snapshot = state.snapshot() | {"best": state.best_weights}
        self._pending = self._thread.submit(save_checkpoint, self._folder, snapshot, state.history, partial)

    def _catch_up(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            pending.result()

    def _close(self, snapshot: Snapshot, losses: Epoch, scoring: Scoring) -> None:
        state, epoch = self._state, losses | scoring()
        history = [*state.history, epoch]
        if best_epoch(history) is epoch:
            state.best_weights = {name: weight.clone() for name, weight in snapshot["model"].items()}
        save_checkpoint(self._folder, snapshot | {"best": state.best_weights}, history)
        state.history.append(epoch)
        self._report()
