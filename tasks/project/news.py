"""News from another process, as lines in a text that grows: a stage's journal, or a Ray job's log.

A cluster's driver imports this, so it needs only the standard library.
"""

import json
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from paragen_core.errors import UserError
from paragen_core.outages import OutageError

Look = Callable[[], tuple[bool | None, str]]
"""Waits a moment. Gives whether the process succeeded, or None while it runs, and its text so far."""
_PREFIX = "paragen says "
_ERRORS = {"outage": OutageError, "mistake": UserError}


def line(kind: str, value: object) -> str:
    return f"{_PREFIX}{json.dumps([kind, value])}\n"


def kind_of(error: UserError) -> str:
    return next(kind for kind, error_type in _ERRORS.items() if isinstance(error, error_type))


def looking_at(process: subprocess.Popen[bytes], file: Path) -> Look:
    def look() -> tuple[bool | None, str]:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        succeeded = None if process.returncode is None else process.returncode == 0
        return succeeded, file.read_text(encoding="utf-8", errors="replace")

    return look


def follow(look: Look, hear: Callable[[str, Any], None], meanwhile: Callable[[], None]) -> tuple[bool, str]:
    """Until the process ends. Gives the last look, or raises the error that the process told of."""
    heard, error = 0, None
    while True:
        succeeded, text = look()
        news = [whole.partition(_PREFIX)[2] for whole in text.split("\n")[:-1] if _PREFIX in whole][heard:]
        heard += len(news)
        for kind, value in map(json.loads, news):
            if kind in _ERRORS:
                error = _ERRORS[kind](value)
            else:
                hear(kind, value)
        if succeeded is None:
            meanwhile()
        elif error:
            raise error
        else:
            return succeeded, text
