"""Training on the cluster, from a worker's side: on the node's own disk, mirrored to the storage."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from paragen.tasks.compute.remote.inputs import files_in
from paragen.tasks.compute.remote.order import Order
from paragen.tasks.compute.remote.shipping import node_cache, received_inputs, send_result
from paragen.tasks.compute.remote.storage import Storage
from paragen_core.outages import OutageError
from paragen_core.training.reporting import Tell, reporting

if TYPE_CHECKING:
    from paragen_core.training.team import Team

CHECKPOINTS = "checkpoints"


def train_on_node(order: Order, team: "Team", tell: Tell) -> None:
    from paragen_core.config.family import section_of
    from paragen_core.stages.outputs import Outputs, Recipe
    from paragen_core.stages.pretrain import pretrain
    from paragen_core.stages.train import train

    job, recipe = Storage.of_job(order), Recipe(**order.details["recipe"])
    config = section_of(recipe.stage, recipe.params)
    with received_inputs(order, str(team.rank)) as root:
        outputs, work = Outputs(root), root / CHECKPOINTS
        found = (job / CHECKPOINTS).download_folder(work)
        if any(theirs != found for theirs in team.join([found])):
            raise RuntimeError("an earlier worker was still writing checkpoints")
        with reporting(team, tell, Mirror(work, job / CHECKPOINTS, tell).update) as heard:
            if recipe.stage == "pretrain":
                pretrain(config, order.details["shape"], outputs, work, heard)
            else:
                train(config, recipe, outputs, work, heard, node_cache())
        if team.leads:
            send_result(order, outputs[recipe.stage])


class Mirror:
    """Ray Train's checkpoints would make every worker wait for the leader's scoring, and its controller
    would end a training whose storage is down for a while. This copies from the leader's background.
    """

    def __init__(self, work: Path, copies: Storage, tell: Tell) -> None:
        self._work, self._copies, self._tell = work, copies, tell
        self._stored, self._is_down = self._times(), False

    def update(self) -> bool:
        """Says whether the storage now has every checkpoint."""
        try:
            self._copy()
        except FileNotFoundError:  # training has replaced a checkpoint since it was listed
            return False
        except OutageError as error:
            if not self._is_down:
                self._tell("note", f"Training goes on, and its checkpoints are stored later. {error}")
            self._is_down = True
            return False
        self._is_down = False
        return True

    def _times(self) -> dict[str, int]:
        return {name: path.stat().st_mtime_ns for name, path in files_in([self._work], self._work).items()}

    def _copy(self) -> None:
        present = self._times()
        with ExitStack() as held:
            # All opened at once, because training may delete one while another is on its way.
            changed = sorted(present.items() - self._stored.items(), reverse=True)
            files = {name: held.enter_context((self._work / name).open("rb")) for name, _ in changed}
            for name, file in files.items():
                (self._copies / name).upload_open(file)
                self._stored[name] = present[name]
        for name in self._stored.keys() - present.keys():
            (self._copies / name).delete()
            del self._stored[name]
