"""Keeping the server on the model that its reference stands for."""

import time
from collections.abc import Callable
from functools import partial
from threading import Event

import paragen
from paragen.server.batching import Batcher
from paragen.tasks.tracking.chosen_model import model_name, model_source
from paragen_core.progress import log

SECONDS_BETWEEN_LOOKS = 3.0
_SECONDS_BEFORE_RETRY = 60
"""Requests wait while a model is loaded, so one that failed is not tried at every look."""


def bring_in(batcher: Batcher, reference: str | None) -> None:
    with model_source(reference) as source:
        batcher.use(model_name(reference), partial(paragen.load, source))
    log.info(f"Model: {batcher.name}")


def follow(batcher: Batcher, newest: Callable[[], str | None], stopped: Event) -> None:
    """No fault ends this, or the service: the model that works stays."""
    retry_at: dict[str, float] = {}
    said = None
    while not stopped.wait(SECONDS_BETWEEN_LOOKS):
        try:
            wanted = newest()
            if wanted and wanted != batcher.name and time.monotonic() >= retry_at.get(wanted, 0):
                retry_at[wanted] = time.monotonic() + _SECONDS_BEFORE_RETRY
                bring_in(batcher, wanted)
                del retry_at[wanted]
            said = None
        except Exception as error:
            if (news := f"Staying with {batcher.name}, and trying again: {error}") != said:
                log.info(said := news)
