"""Progress on standard error, which leaves standard output to results."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

log = logging.getLogger("paragen")


class _CurrentStderr(logging.Handler):
    """A progress bar replaces sys.stderr while it is drawn, to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    log.handlers, log.propagate = [_CurrentStderr()], False
    log.setLevel(logging.INFO)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `show(done, total)`. Where no terminal draws the bar, news is logged once a minute."""
    console = Console(stderr=True)
    columns = TextColumn(f"  {label}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task = bar.add_task(label, total=None)
        logged_at, logged = console.get_time(), 0

        def show(done: int, total: int) -> None:
            nonlocal logged_at, logged
            bar.update(task, completed=done, total=total)
            if hidden and done != logged and console.get_time() - logged_at > 60:
                logged_at, logged = console.get_time(), done
                log.info(f"  {label}: {done:,} of {total:,}")

        yield show


def tracked[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    with progress_bar(label) as show:
        for done, item in enumerate(items, 1):
            yield item
            show(done, total)
