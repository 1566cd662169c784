"""What every process of paragen's does first and last."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from paragen.tasks.project.privacy import stop_outside_contacts
from paragen.tasks.project.programs import collect_garbage_seldom
from paragen_core.errors import StageError, UserError
from paragen_core.progress import log_to_stderr


def set_up_process() -> None:
    stop_outside_contacts()
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    log_to_stderr()
    collect_garbage_seldom()
    atexit.register(gc.freeze)  # the exit would search once more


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
