"""This process's place among the workers of one training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed

from paragen_core.training.status import Status


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    report: Callable[[Status], None] = lambda _: None
    """Says how far training has come. Any thread may call it at any rate, and only the leader is heard."""

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        """This worker's part. The parts are in rank order, and may be empty."""
        return items[len(items) * self.rank // self.size : len(items) * (self.rank + 1) // self.size]

    def sum(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def any(self, holds: bool) -> bool:
        return holds if self.size == 1 else bool(self.sum(torch.tensor(int(holds), device=self.device)))

    def join[T](self, part: list[T]) -> list[T]:
        """Every worker's `part`, in rank order."""
        if self.size == 1:
            return part
        parts: list[Any] = [None] * self.size
        distributed.all_gather_object(parts, part)
        return [item for one_part in parts for item in one_part]
