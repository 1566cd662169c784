"""Training examples, as the loop sees them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import torch

Batch = tuple[object, ...]
"""The arguments of an objective's `forward`."""


def prefetched(batches: Iterator[list[Batch]], device: torch.device) -> Iterator[list[Batch]]:
    """Makes the next batch while the present one is in use."""
    # A new thread would otherwise pin its memory through the first GPU.
    with ThreadPoolExecutor(
        1, initializer=partial(torch.cuda.set_device, device) if device.index else None
    ) as thread:
        upcoming = thread.submit(next, batches, list[Batch]())
        while batch := upcoming.result():
            upcoming = thread.submit(next, batches, list[Batch]())
            yield batch


class Examples(Protocol):
    def __len__(self) -> int: ...

    def batch(self, indices: Sequence[int], device: torch.device, epoch: int) -> Batch: ...
