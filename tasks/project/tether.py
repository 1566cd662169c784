"""Child processes that end with their parent, even when the parent is killed outright.

The parent holds a pipe to this module, run as a script. When the pipe closes, for whatever
reason, the script ends the command and all that the command started.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil


def end_processes(processes: Iterable[psutil.Process], patience_seconds: float = 3) -> None:
    alive = list(processes)
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                signal(process)
        _, alive = psutil.wait_procs(alive, timeout=patience_seconds)


@contextmanager
def tethered(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """In a session of its own, so that Ctrl-C reaches the parent alone, which then ends things in order."""
    # -P keeps this folder, whose module names are common ones, off the script's import path.
    script = [sys.executable, "-P", __file__]
    with subprocess.Popen(
        [*script, *command], stdin=subprocess.PIPE, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            assert process.stdin is not None
            process.stdin.close()
            process.wait()


def _offspring() -> set[psutil.Process]:
    found = set(psutil.Process().children(recursive=True))
    for process in psutil.process_iter():
        with suppress(OSError):  # orphans lose their parent, but not their session
            if process.pid != os.getpid() and os.getsid(process.pid) == os.getpid():
                found.add(process)
    return found


def _supervise(command: Sequence[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    over = threading.Event()

    def watch(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    for wait in (child.wait, lambda: os.read(0, 1)):
        threading.Thread(target=watch, args=[wait], daemon=True).start()
    over.wait()
    status = child.returncode
    end_processes(_offspring())
    return 1 if status is None else status


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1:]))
