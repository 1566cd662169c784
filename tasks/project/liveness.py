"""Finding the runs that a killed process, or an outage, left marked as running."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from paragen.tasks.project.folder import Project


@contextmanager
def alive(project: Project, kind: str, run_id: str) -> Iterator[None]:
    """Holds a lock for as long as this process works on the run. The marker outlives only a kill."""
    marker = project.state / "running" / kind / run_id
    marker.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(marker.with_suffix(".lock")):
        marker.touch()
        try:
            yield
        finally:
            marker.unlink()
    marker.with_suffix(".lock").unlink(missing_ok=True)


def close_later(project: Project, kind: str, run_id: str, ending: str) -> None:
    """For a run whose end its server was not there to hear of."""
    with suppress(OSError):  # a full disk may be why
        (project.state / "running" / kind / run_id).write_text(ending)


def markers(project: Project, kind: str) -> list[Path]:
    """Of the runs that have not been closed, dead or alive."""
    return [path for path in (project.state / "running" / kind).glob("*") if not path.suffix]


def dead_runs(project: Project, kind: str) -> Iterator[tuple[str, str]]:
    """Each one's id, and its ending where that is known."""
    for marker in markers(project, kind):
        lock = marker.with_suffix(".lock")
        with suppress(Timeout), FileLock(lock, timeout=0):
            if marker.exists():
                yield marker.name, marker.read_text()
                marker.unlink()
            lock.unlink(missing_ok=True)
