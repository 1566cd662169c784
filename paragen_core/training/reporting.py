"""Turning the leader's status into news, in a thread, so that training waits for no listener."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from paragen_core.training.status import Status

if TYPE_CHECKING:
    from paragen_core.training.team import Team

Tell = Callable[[str, Any], None]
"""Takes a `note` (a text), `epochs` (those not yet told) or `steps` (how many are done, and of how many)."""
# Keeps a long training's news short, since a Ray job's log is always fetched whole.
_MOST_STEP_REPORTS = 1000


@contextmanager
def reporting(team: "Team", tell: Tell, make_safe: Callable[[], bool] = lambda: True) -> Iterator["Team"]:
    """The team, with a leader that is heard. An epoch is told once `make_safe` has stored it."""
    if not team.leads:
        yield team
        return
    latest, over = Status(), threading.Event()

    def relay() -> None:
        notes, epochs, progress, last_round = 0, 0, 0, False
        while not last_round:
            last_round = over.wait(0.5)
            status = latest
            for note in status.notes[notes:]:
                tell("note", note)
                notes += 1
            new = status.history[epochs:]
            if make_safe() and new:
                tell("epochs", new)
                epochs += len(new)
            if status.steps and (now := status.step * _MOST_STEP_REPORTS // status.steps) != progress:
                tell("steps", [status.step, status.steps])
                progress = now

    def report(status: Status) -> None:
        nonlocal latest
        latest = status
        if relaying.done():
            relaying.result()

    with ThreadPoolExecutor(1) as thread:
        relaying = thread.submit(contextvars.copy_context().run, relay)
        try:
            yield replace(team, report=report)
        finally:
            over.set()
    relaying.result()
