"""The one training loop."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from paragen_core.config.schedule import Schedule
from paragen_core.errors import UserError
from paragen_core.training.bookkeeping import Bookkeeper, Scoring
from paragen_core.training.checkpoints import PartialEpoch, TrainState, restore_checkpoint
from paragen_core.training.examples import Batch, Examples, prefetched
from paragen_core.training.objective import Objective
from paragen_core.training.optimizer import apply_gradient, build_optimizer
from paragen_core.training.status import Epoch, Status
from paragen_core.training.team import Team


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


def _in_order(terms: Mapping[str, Tensor], weights: Mapping[str, float]) -> Tensor:
    return torch.stack([terms[name] for name in weights])


@dataclass
class Trainer:
    objective: Objective
    schedule: Schedule
    team: Team
    folder: Path
    """Holds the checkpoints."""
    checkpoint_seconds: float = 120
    """A longer epoch is also saved on the way. That changes no result."""

    def fit(self, examples: Examples, validate: Callable[[int], Scoring] = lambda _: dict) -> list[Epoch]:
        """Trains, or goes on training. Only the leader gets the whole history and the best weights."""
        team, schedule, objective = self.team, self.schedule, self.objective.to(self.team.device)
        state = TrainState(objective, build_optimizer(objective.parameter_groups(), schedule.optimizer))
        notes = restore_checkpoint(self.folder, state)
        steps = math.ceil(len(examples) / schedule.batch_size_for(len(examples)))
        self._status = Status(steps * len(state.history), steps * schedule.last_epoch, state.history, notes)
        self._report()
        # A batch may leave a part of the model unused.
        network = (
            DistributedDataParallel(objective, find_unused_parameters=True) if team.size > 1 else objective
        )
        with Bookkeeper(self.folder, state, self._report) as bookkeeper:
            for epoch in range(len(state.history) + 1, schedule.last_epoch + 1):
                rate = objective.rates(epoch, self._status.step, self._status.steps)[0]
                losses = self._train_epoch(network, state, bookkeeper, examples, epoch)
                objective.eval()
                scoring = validate(epoch)
                if team.leads:
                    bookkeeper.close_epoch({"epoch": epoch, "learning_rate": rate, **losses}, scoring)
        if team.leads and state.history:
            objective.restore(state.best_weights)
        self._report()
        return state.history

    @torch.no_grad()
    def validation_losses(self, examples: Examples) -> Epoch:
        """By the weights of the last epoch on texts, so that all epochs can be compared."""
        weights = self.objective.eval().begin(self.schedule.epochs)
        totals = torch.zeros(len(weights), dtype=torch.float64, device=self.team.device)
        size = math.ceil(self.schedule.batch_size / self.schedule.batch_parts)
        for batch in batched(self.team.share(range(len(examples))), size):
            totals += _in_order(self.objective(*examples.batch(list(batch), self.team.device, 0)), weights)
        return self._means("val", weights, totals, len(examples))

    def _train_epoch(
        self, network: nn.Module, state: TrainState, bookkeeper: Bookkeeper, examples: Examples, epoch: int
    ) -> Epoch:
        team, optimizer = self.team, state.optimizer
        network.train()
        order = np.random.default_rng([self.schedule.seed, epoch]).permutation(len(examples)).tolist()
        named = self.objective.begin(epoch)
        weights = torch.tensor(list(named.values()), dtype=torch.float32, device=team.device)
        done, totals = self._enter(epoch, state, len(weights))
        batches = list(batched(order, self.schedule.batch_size_for(len(order))))[done:]
        inputs = (self._parts(examples, batch, epoch) for batch in batches)
        saved_at = time.monotonic()
        # On a CPU, loading ahead would only take cores from the step.
        ready = inputs if team.device.type == "cpu" else prefetched(inputs, team.device)
        for batch, parts in zip(batches, ready, strict=True):
            for part in parts:
                waits = isinstance(network, DistributedDataParallel) and part is not parts[-1]
                with network.no_sync() if waits else nullcontext():  # type: ignore[operator]
                    terms = _in_order(network(*part), named) * bool(team.share(batch))
                    # DDP averages over workers, and the loss is a mean over the whole batch.
                    (terms @ weights * team.size / len(batch)).backward()
                totals += terms.detach()
            self._step(optimizer, epoch)
            done += 1
            is_due = time.monotonic() - saved_at > self.checkpoint_seconds
            if batch is not batches[-1] and team.any(is_due):
                generator = torch.cuda.get_rng_state() if totals.is_cuda else torch.get_rng_state()
                shared = (torch.stack(team.join([tensor.cpu()])) for tensor in (totals, generator))
                partial, saved_at = PartialEpoch(torch.tensor(done), *shared), time.monotonic()
                if team.leads:
                    bookkeeper.save_within_epoch(partial)
        return self._means("train", named, totals, len(examples))

    def _enter(self, epoch: int, state: TrainState, terms: int) -> tuple[int, Tensor]:
        """The steps of this epoch that are done already, and this worker's losses in them."""
        team, partial, state.partial = self.team, state.partial, None
        torch.manual_seed(_seed(self.schedule.seed, epoch, team.rank))
        if partial is None:
            if self.objective.changes_loss(epoch):
                state.optimizer.state.clear()
            return 0, torch.zeros(terms, dtype=torch.float64, device=team.device)
        # The checkpoint may be of another number of workers, or from another kind of device.
        torch_rng = torch.cuda if team.device.type == "cuda" else torch.random
        for generator in partial.generators[team.rank :][:1]:
            if len(generator) == len(torch_rng.get_rng_state()):
                torch_rng.set_rng_state(generator.clone())
        self._status.step += int(partial.steps)
        return int(partial.steps), partial.totals[team.rank :: team.size].sum(dim=0).to(team.device)

    def _parts(self, examples: Examples, batch: Sequence[int], epoch: int) -> list[Batch]:
        # A worker with no share of a small last batch must still join the gradient exchange.
        mine = self.team.share(batch) or batch[:1]
        parts = batched(mine, math.ceil(len(mine) / self.schedule.batch_parts))
        # As a list, since a tensor would take a tuple for one index in each dimension.
        return [examples.batch(list(part), self.team.device, epoch) for part in parts]

    def _step(self, optimizer: torch.optim.Optimizer, epoch: int) -> None:
        status = self._status
        rates = self.objective.rates(epoch, status.step, status.steps)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate
        status.step += 1
        # Every worker has the same gradient, so all of them stop together.
        if not apply_gradient(optimizer, self.schedule.optimizer):
            raise UserError(
                f"The loss or its gradient is not finite at step {status.step}, in epoch {epoch}. "
                "Lower optimizer.learning_rate or the loss weights."
            )
        self._report()

    def _report(self) -> None:
        self.team.report(self._status)

    def _means(self, split: str, weights: Mapping[str, float], totals: Tensor, count: int) -> Epoch:
        means = dict(zip(weights, (self.team.sum(totals) / count).tolist(), strict=True))
        whole = sum(weights[name] * mean for name, mean in means.items())
        return {f"{split}_loss": whole} | {f"{split}_loss_{name}": mean for name, mean in means.items()}
