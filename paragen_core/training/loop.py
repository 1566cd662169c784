"""The one training loop. A model is anything whose `forward` gives named loss terms, summed over a batch."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from paragen_core.config.schedule import Schedule
from paragen_core.errors import UserError
from paragen_core.models.storage import weights_of
from paragen_core.training.checkpoints import TrainState, restore_checkpoint, save_checkpoint
from paragen_core.training.examples import Examples
from paragen_core.training.optimizer import apply_gradient, build_optimizer, set_learning_rate
from paragen_core.training.status import SELECTION, Epoch, Status
from paragen_core.training.team import Team


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The first with the highest selection score, or the last where none was scored."""
    return max((e for e in history if SELECTION in e), key=lambda e: e[SELECTION], default=history[-1])


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


@dataclass
class Trainer:
    model: nn.Module
    weights: Mapping[str, float]
    """Each loss term's weight."""
    schedule: Schedule
    team: Team
    folder: Path
    """Holds the checkpoints and the status."""

    def fit(self, examples: Examples, validate: Callable[[int], Epoch] = lambda _: {}) -> list[Epoch]:
        """Trains, or goes on training. The leading worker's model is left at its best epoch."""
        team, config = self.team, self.schedule.optimizer
        self.model.to(team.device)
        optimizer = build_optimizer(self.model, config)
        state = TrainState(self.model, optimizer)
        notes = restore_checkpoint(self.folder, state)
        steps = math.ceil(len(examples) / self.schedule.batch_size)
        self._status = Status(steps * len(state.history), steps * self.schedule.epochs, state.history, notes)
        self._reported_at = -math.inf
        # A batch of one-sentence paragraphs leaves the coherence net unused.
        network = (
            DistributedDataParallel(self.model, find_unused_parameters=True) if team.size > 1 else self.model
        )
        for epoch in range(len(state.history) + 1, self.schedule.epochs + 1):
            rate = set_learning_rate(optimizer, config, epoch)
            losses = self._train_epoch(network, optimizer, examples, epoch)
            self.model.eval()
            state.history.append({"epoch": epoch, "learning_rate": rate, **losses, **validate(epoch)})
            if team.leads:
                if best_epoch(state.history)["epoch"] == epoch:
                    state.best_weights = weights_of(self.model)
                save_checkpoint(self.folder, state)
                self._status.save(self.folder)
        if team.leads:
            self.model.load_state_dict(state.best_weights)
            self._status.save(self.folder)
        return state.history

    @torch.no_grad()
    def validation_losses(self, examples: Examples) -> Epoch:
        totals = torch.zeros(len(self.weights), dtype=torch.float64, device=self.team.device)
        for batch in self._batches(self.team.share(range(len(examples)))):
            totals += self._terms(self.model, examples, batch)
        return self._mean_losses("val", totals, len(examples))

    def _train_epoch(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, examples: Examples, epoch: int
    ) -> Epoch:
        team = self.team
        network.train()
        torch.manual_seed(_seed(self.schedule.seed, epoch, team.rank))
        order = np.random.default_rng([self.schedule.seed, epoch]).permutation(len(examples)).tolist()
        weights = torch.tensor(list(self.weights.values()), device=team.device)
        totals = torch.zeros(len(weights), dtype=torch.float64, device=team.device)
        for batch in self._batches(order):
            mine = team.share(batch)
            # A worker with no share of a small last batch must still join the gradient exchange.
            terms = self._terms(network, examples, mine or batch[:1]) * bool(mine)
            # DDP averages over workers, and the loss is a mean over the whole batch.
            (terms @ weights * team.size / len(batch)).backward()
            self._status.step += 1
            # Every worker has the same gradient, so all of them stop together.
            if not apply_gradient(optimizer, self.schedule.optimizer):
                raise UserError(
                    f"The loss or its gradient is not finite at step {self._status.step}, in epoch {epoch}. "
                    "Lower optimizer.learning_rate or the loss weights."
                )
            totals += terms.detach()
            if team.leads and time.monotonic() - self._reported_at > 1:
                self._reported_at = time.monotonic()
                self._status.save(self.folder)
        return self._mean_losses("train", totals, len(examples))

    def _batches(self, indices: Sequence[int]) -> Iterator[Sequence[int]]:
        size = self.schedule.batch_size
        return (indices[start : start + size] for start in range(0, len(indices), size))

    def _terms(self, network: nn.Module, examples: Examples, indices: Sequence[int]) -> Tensor:
        terms = network(*examples.batch(indices, self.team.device))
        return torch.stack([terms[name] for name in self.weights])

    def _mean_losses(self, split: str, totals: Tensor, count: int) -> Epoch:
        means = dict(zip(self.weights, (self.team.sum(totals) / count).tolist(), strict=True))
        whole = sum(self.weights[name] * mean for name, mean in means.items())
        return {f"{split}_loss": whole} | {f"{split}_loss_{name}": mean for name, mean in means.items()}
