"""Saying that a disk is full, whichever tool was the one to stumble over it."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paragen_core.errors import UserError
from paragen_core.outages import OutageError

# Libraries in Rust and C++, and SQLite, pass on the words but not the error's number.
_SYMPTOMS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
_FULL_BELOW_BYTES = 2**20


@contextmanager
def naming_a_full_disk(*folders: Path) -> Iterator[None]:
    """`folders` are where the work writes. A program that failed there may have given no reason."""
    try:
        yield
    except Exception as error:
        free = {folder: shutil.disk_usage(folder).free for folder in folders if folder.exists()}
        fullest = min(free, key=free.__getitem__, default=None)
        signs = _has_symptom(error), bool(fullest and free[fullest] < _FULL_BELOW_BYTES)
        # An error that names its cause already may be about another disk, or about no disk.
        if fullest and (all(signs) if isinstance(error, UserError) else any(signs)):
            raise OutageError(
                f"The disk is full: {fullest} has {free[fullest] / 1e6:,.1f} MB free. "
                "Make room, and run again to resume."
            ) from None
        raise


def _has_symptom(error: BaseException | None) -> bool:
    return error is not None and (
        any(symptom in str(error) for symptom in _SYMPTOMS) or _has_symptom(error.__cause__)
    )
