"""What every process of paragen's does first and last."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from paragen.tasks.project.privacy import stop_outside_contacts
from paragen_core.errors import StageError, UserError
from paragen_core.progress import log_to_stderr

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def set_up_process() -> None:
    stop_outside_contacts()
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    log_to_stderr()
    # Imports make a million objects that last. Searching them for garbage is much of a start and an exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def naming_mistakes() -> Iterator[None]:
    """Ends the process with a line, and no traceback, where the user can mend the cause."""
    try:
        yield
    except (UserError, StageError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except (PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError) as error:
        if not error.filename:
            raise
        path = error.filename2 or error.filename
        print(f"error: Cannot use {path}: {error.strerror}. Check that path and its rights.", file=sys.stderr)
        sys.exit(2)
