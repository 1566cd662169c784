"""The state after an epoch, in one file that is either whole or absent.

Order, dropout and learning rate follow from the seed and the epoch, so they need no state.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from paragen_core.families.recurrent.storage import weights_of
from paragen_core.files import replacing
from paragen_core.outages import OutageError
from paragen_core.training.status import Epoch

Snapshot = dict[str, dict[str, Tensor]]
"""Tensors by group and name."""
_KEPT = 2


@dataclass
class TrainState:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    history: list[Epoch] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def snapshot(self) -> Snapshot:
        """A copy on the CPU, which later training leaves alone."""
        return {"model": weights_of(self.model)} | {
            f"optimizer.{index}": {name: slot.to("cpu", copy=True) for name, slot in slots.items()}
            for index, slots in self.optimizer.state_dict()["state"].items()
        }


def _checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("epoch-*.safetensors"), reverse=True)


def save_checkpoint(folder: Path, groups: Snapshot, history: list[Epoch]) -> None:
    tensors = {f"{group}/{name}": t for group, members in groups.items() for name, t in members.items()}
    try:
        with replacing(folder / f"epoch-{len(history):05}.safetensors") as draft:
            save_file(tensors, draft, {"history": json.dumps(history)})
            with draft.open("rb") as file:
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
            tensors = load_file(path)
        except SafetensorError:
            notes.append(f"{path.name} is damaged, and is passed over")
            continue
        groups: Snapshot = {}
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        state.model.load_state_dict(groups.pop("model"))
        state.best_weights = groups.pop("best", {})
        slots = {int(group.removeprefix("optimizer.")): members for group, members in groups.items()}
        state.optimizer.load_state_dict({**state.optimizer.state_dict(), "state": slots})
        with safe_open(path, "pt") as file:
            state.history = json.loads(file.metadata()["history"])
        return [*notes, f"resuming after epoch {len(state.history)}"]
    return notes
