"""The one training loop."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from paragen_core.config.schedule import Schedule
from paragen_core.errors import UserError
from paragen_core.families.recurrent.training.examples import Examples, prefetched
from paragen_core.training.bookkeeping import Bookkeeper, Scoring
from paragen_core.training.checkpoints import TrainState, restore_checkpoint
from paragen_core.training.optimizer import apply_gradient, begin_epoch, build_optimizer
from paragen_core.training.status import Epoch, Status
from paragen_core.training.team import Team


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


def _batches(indices: Sequence[int], size: int) -> list[Sequence[int]]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


class Objective(nn.Module, ABC):
    """Its `forward` gives named terms, each summed over a batch."""

    @abstractmethod
    def begin(self, epoch: int) -> Mapping[str, float]:
        """Each term's weight in this epoch."""


def _in_order(terms: Mapping[str, Tensor], weights: Mapping[str, float]) -> Tensor:
    return torch.stack([terms[name] for name in weights])


@dataclass
class Trainer:
    objective: Objective
    schedule: Schedule
    team: Team
    folder: Path
    """Holds the checkpoints and the status."""

    def fit(self, examples: Examples, validate: Callable[[int], Scoring] = lambda _: dict) -> list[Epoch]:
        """Trains, or goes on training. Only the leader gets the whole history and the best weights."""
        team, config = self.team, self.schedule.optimizer
        self.objective.to(team.device)
        optimizer = build_optimizer(self.objective, config)
        state = TrainState(self.objective, optimizer)
        notes = restore_checkpoint(self.folder, state)
        steps = math.ceil(len(examples) / self.schedule.batch_size_for(len(examples)))
        self._status = Status(
            steps * len(state.history), steps * self.schedule.last_epoch, state.history, notes
        )
        self._reported_at = -math.inf
        # A batch of one-sentence paragraphs leaves the coherence net unused.
        network = (
            DistributedDataParallel(self.objective, find_unused_parameters=True)
            if team.size > 1
            else self.objective
        )
        with Bookkeeper(self.folder, state) as bookkeeper:
            for epoch in range(len(state.history) + 1, self.schedule.last_epoch + 1):
                rate = begin_epoch(optimizer, self.schedule, epoch)
                losses = self._train_epoch(network, optimizer, examples, epoch)
                self.objective.eval()
                scoring = validate(epoch)
                if team.leads:
                    bookkeeper.close_epoch({"epoch": epoch, "learning_rate": rate, **losses}, scoring)
                    self._status.save(self.folder)
        if team.leads and state.history:
            self.objective.load_state_dict(state.best_weights)
            self._status.save(self.folder)
        return state.history

    @torch.no_grad()
    def validation_losses(self, examples: Examples) -> Epoch:
        """By the weights of the last epoch on texts, so that all epochs can be compared."""
        weights = self.objective.eval().begin(self.schedule.epochs)
        totals = torch.zeros(len(weights), dtype=torch.float64, device=self.team.device)
        for batch in _batches(self.team.share(range(len(examples))), self.schedule.batch_size):
            totals += _in_order(self.objective(*examples.batch(batch, self.team.device, 0)), weights)
        return self._means("val", weights, totals, len(examples))

    def _train_epoch(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, examples: Examples, epoch: int
    ) -> Epoch:
        team = self.team
        network.train()
        torch.manual_seed(_seed(self.schedule.seed, epoch, team.rank))
        order = np.random.default_rng([self.schedule.seed, epoch]).permutation(len(examples)).tolist()
        named = self.objective.begin(epoch)
        weights = torch.tensor(list(named.values()), dtype=torch.float32, device=team.device)
        totals = torch.zeros(len(weights), dtype=torch.float64, device=team.device)
        batches = _batches(order, self.schedule.batch_size_for(len(order)))
        # A worker with no share of a small last batch must still join the gradient exchange.
        inputs = (examples.batch(team.share(batch) or batch[:1], team.device, epoch) for batch in batches)
        # On a CPU, loading ahead would only take cores from the step.
        for batch, given in zip(
            batches, inputs if team.device.type == "cpu" else prefetched(inputs), strict=True
        ):
            terms = _in_order(network(*given), named) * bool(team.share(batch))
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
        return self._means("train", named, totals, len(examples))

    def _means(self, split: str, weights: Mapping[str, float], totals: Tensor, count: int) -> Epoch:
        means = dict(zip(weights, (self.team.sum(totals) / count).tolist(), strict=True))
        whole = sum(weights[name] * mean for name, mean in means.items())
        return {f"{split}_loss": whole} | {f"{split}_loss_{name}": mean for name, mean in means.items()}
