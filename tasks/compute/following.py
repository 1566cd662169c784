"""Following a training from the driver, while the workers run it."""

import contextvars
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from paragen.tasks.project.folder import Project
from paragen_core.progress import log, progress_bar
from paragen_core.stages.outputs import Recipe
from paragen_core.training.status import Epoch, Status

_SHOWN = {
    "train_loss": "loss",
    "val_loss": "validation loss",
    "val_loss_kl": "KL",
    "train_loss_reward": "reward",
    "val_meteor": "METEOR",
    "val_cider": "CIDEr",
    "val_cider_no_length": "length-free",
    "val_words": "words",
}


def _line(epoch: Epoch) -> str:
    figures = ", ".join(
        f"{label} {epoch[name]:.{3 if label == 'reward' else 1}f}"
        for name, label in _SHOWN.items()
        if name in epoch
    )
    return f"  epoch {epoch['epoch']:>2}: {figures}"


@contextmanager
def work_folder(project: Project, recipe: Recipe) -> Iterator[Path]:
    """Named by the recipe, so that the same training resumes and no other does. Success removes it."""
    folder = project.state / "checkpoints" / recipe.key
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        Status().save(folder)
        yield folder
        shutil.rmtree(folder)


@contextmanager
def following(folder: Path, forward: Callable[[Sequence[Epoch]], None] = lambda _: None) -> Iterator[None]:
    """Shows progress, and gives `forward` the history each time that it has grown."""
    finished = threading.Event()

    def follow() -> None:
        seen, last_look = Status(), False
        with progress_bar("training steps") as show:
            while not last_look:
                last_look = finished.wait(0.5)
                status = Status.load(folder)
                # Workers that are started again begin their notes anew.
                for note in status.notes:
                    if note not in seen.notes:
                        log.info(f"  {note}")
                if epochs := status.history[len(seen.history) :]:
                    log.info("\n".join(map(_line, epochs)))
                    forward(status.history)
                if status.steps:
                    show(status.step, status.steps)
                seen = status

    thread = threading.Thread(target=contextvars.copy_context().run, args=[follow])
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
