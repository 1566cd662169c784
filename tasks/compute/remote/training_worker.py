"""Training on the cluster, from a worker's side: on the node's own disk, mirrored to the storage."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from paragen.tasks.compute.remote.order import Order
from paragen.tasks.compute.remote.storage import Storage
from paragen_core.outages import OutageError
from paragen_core.training.status import STATUS_FILE

if TYPE_CHECKING:
    from paragen_core.training.team import Team

INPUTS, CHECKPOINTS, RESULT = "inputs.json", "checkpoints", "result"


def train_on_node(order: Order, team: "Team") -> None:
    from paragen.tasks.compute.remote.shipping import received
    from paragen_core.config.family import section_of
    from paragen_core.stages.outputs import Outputs, Recipe
    from paragen_core.stages.train import train

    job, recipe = Storage.of_job(order), Recipe(**order.details)
    index = json.loads((job / INPUTS).read() or b"")
    with received(Storage.of(order), index, f"{order.id}-{team.rank}") as root:
        outputs, work = Outputs(root), root / CHECKPOINTS
        found = (job / CHECKPOINTS).download_folder(work)
        if any(theirs != found for theirs in team.join([found])):
            raise RuntimeError("an earlier worker was still writing checkpoints")
        with mirroring(work, job) if team.leads else nullcontext():
            train(section_of("train", recipe.params), recipe, outputs, work, team)
        if team.leads:
            for name, path in _files(outputs[recipe.stage]).items():
                (job / RESULT / name).upload(path)


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*") if path.is_file()}


def _checkpoint_times(work: Path) -> dict[str, int]:
    return {name: path.stat().st_mtime_ns for name, path in _files(work).items() if name != STATUS_FILE}


@contextmanager
def mirroring(work: Path, job: Storage) -> Iterator[None]:
    """Copies in the background, so that training neither waits for the storage nor stops with it."""
    stored, finished = _checkpoint_times(work), threading.Event()

    def copy() -> None:
        # Read first and written last, so that no epoch is reported before its checkpoint is safe.
        status = (work / STATUS_FILE).read_bytes()
        present = _checkpoint_times(work)
        with ExitStack() as held:
            # All opened at once, because training may delete one while another is on its way.
            changed = sorted(present.items() - stored.items(), reverse=True)
            files = {name: held.enter_context((work / name).open("rb")) for name, _ in changed}
            for name, file in files.items():
                (job / CHECKPOINTS / name).upload_open(file)
                stored[name] = present[name]
        for name in stored.keys() - present.keys():
            (job / CHECKPOINTS / name).delete()
            del stored[name]
        (job / STATUS_FILE).write(status)

    def keep_copying() -> None:
        last_round = False
        while not last_round:
            last_round = finished.wait(1)
            with suppress(OutageError, FileNotFoundError):
                copy()

    thread = threading.Thread(target=keep_copying, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
