"""The state after an epoch, or within one, in a file that is either whole or absent.

The order of examples and the rates follow from the seed and the step, so they need no state.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor

from paragen_core.outages import OutageError
from paragen_core.tensor_files import DamagedFileError, load_tensors, save_tensors
from paragen_core.training.objective import Objective
from paragen_core.training.status import Epoch

Snapshot = dict[str, dict[str, Tensor]]
"""Tensors by group and name."""
_KEPT = 2


@dataclass(frozen=True)
class PartialEpoch:
    steps: Tensor
    totals: Tensor  # [workers, terms]: the losses so far
    generators: Tensor  # [workers, bytes]: the state of what draws dropout


@dataclass
class TrainState:
    model: Objective
    optimizer: torch.optim.Optimizer
    history: list[Epoch] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    partial: PartialEpoch | None = None
    """Of the epoch after the history's last, where the checkpoint was made within it."""

    def snapshot(self) -> Snapshot:
        """A copy on the CPU, which later training leaves alone."""
        return {"model": self.model.trained_state()} | {
            f"optimizer.{index}": {name: slot.to("cpu", copy=True) for name, slot in slots.items()}
            for index, slots in self.optimizer.state_dict()["state"].items()
        }


def _checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("epoch-*.safetensors"), reverse=True)


def save_checkpoint(
    folder: Path, groups: Snapshot, history: list[Epoch], partial: PartialEpoch | None = None
) -> None:
    groups = groups | ({"partial": vars(partial)} if partial else {})
    tensors = {f"{group}/{name}": t for group, members in groups.items() for name, t in members.items()}
    tensors["history/json"] = torch.frombuffer(bytearray(json.dumps(history), "ascii"), dtype=torch.uint8)
    further = f"_and_{int(partial.steps):09}_steps" if partial else ""
    try:
        save_tensors(path := folder / f"epoch-{len(history):05}{further}.safetensors", tensors)
        with path.open("rb") as file:
            os.fsync(file.fileno())
    except (OSError, SafetensorError) as error:
        raise OutageError(
            f"Cannot write a checkpoint in {folder} ({error}). Make room, and run again to resume."
        ) from error
    for old in _checkpoints(folder)[_KEPT:]:
        old.unlink()


def restore_checkpoint(folder: Path, state: TrainState) -> list[str]:
    """Loads the newest whole checkpoint into `state`, if there is one, and says what it did."""
    notes = []
    for path in _checkpoints(folder):
        try:
            tensors = load_tensors(path)
        except DamagedFileError:
            notes.append(f"{path.name} is damaged, and is passed over")
            continue
        groups: Snapshot = {}
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        state.model.restore(groups.pop("model"))
        state.history = json.loads(groups.pop("history")["json"].numpy().tobytes())
        state.best_weights = groups.pop("best", {})
        state.partial = PartialEpoch(**groups.pop("partial")) if "partial" in groups else None
        slots = {int(group.removeprefix("optimizer.")): members for group, members in groups.items()}
        state.optimizer.load_state_dict({**state.optimizer.state_dict(), "state": slots})
        further = f" and {int(state.partial.steps):,} steps" if state.partial else ""
        return [*notes, f"resuming after epoch {len(state.history)}{further}"]
    return notes
