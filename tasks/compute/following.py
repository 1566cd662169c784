"""Hearing a training's news in the stage's process, wherever its workers are."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from paragen.tasks.project.folder import Project
from paragen_core.progress import log, progress_bar
from paragen_core.stages.outputs import Recipe
from paragen_core.training.reporting import Tell, reporting
from paragen_core.training.status import Epoch

if TYPE_CHECKING:
    from paragen_core.training.team import Team

Listeners = Mapping[str, Callable[[Sequence[Epoch]], None]]
"""By name. Each is given the whole history whenever it has grown."""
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
        folder.mkdir(exist_ok=True)
        yield folder
        shutil.rmtree(folder)


@contextmanager
def following(listeners: Listeners) -> Iterator[Tell]:
    """Shows the news. A listener that fails is named, stops nothing, and is tried again at the next epoch."""
    history: list[Epoch] = []
    failing: set[str] = set()

    def pass_on(name: str) -> None:
        try:
            listeners[name](history)
            failing.discard(name)
        except Exception as error:
            if name not in failing:
                log.warning(f"  Training goes on, but its scores do not reach {name}: {error!r}")
            failing.add(name)

    def hear(kind: str, news: Any) -> None:
        if kind == "note":
            log.info(f"  {news}")
        elif kind == "steps":
            show(*news)
        # Workers that are started again tell of the earlier epochs too.
        elif epochs := [epoch for epoch in news if not history or epoch["epoch"] > history[-1]["epoch"]]:
            history.extend(epochs)
            log.info("\n".join(map(_line, epochs)))
            for name in listeners:
                pass_on(name)

    with progress_bar("training steps") as show:
        yield hear


@contextmanager
def followed_alone() -> Iterator["Team"]:
    """This process as a team of one, whose progress is shown."""
    from paragen_core.devices import best_device
    from paragen_core.training.team import Team

    with following({}) as hear, reporting(Team(best_device()), hear) as team:
        yield team
