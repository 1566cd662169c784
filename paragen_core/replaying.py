"""CUDA graphs. A GPU computes a small network many times faster than Python can tell it what to do."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from paragen_core.devices import sent

Weights = Mapping[str, Tensor]
_ONE_RECORDING_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: Sequence[Tensor]
    output: Tensor

    def __call__(self, *inputs: Tensor) -> Tensor:
        for recorded, given in zip(self.inputs, inputs, strict=True):
            recorded.copy_(given)
        self.graph.replay()
        # The recordings share their memory, so the next one may write over this.
        return self.output.detach().clone()


class Replays:
    """Work whose `key` has come before is recorded, and from then on replayed with new inputs.

    The key must settle all else that the work depends on, and the work must not read a value back.
    On a CPU, the work is simply done.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._pool: Any = None
        self._seen: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, tuple[_Recording, ...]] = {}

    def infer(self, key: Hashable, work: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        inputs = tuple(sent(tensor, self._device) for tensor in inputs)
        if not self._is_worth_recording(key):
            return work(*inputs)
        if key not in self._recordings:
            self._recordings[key] = (self._record(work, inputs),)
        return self._recordings[key][0](*inputs)

    def train(self, key: Hashable, work: Callable[..., Tensor], weights: Weights, *inputs: Tensor) -> Tensor:
        """`work(weights, *inputs)`, with a gradient for the weights. Take it before the next call."""
        inputs = tuple(sent(tensor, self._device) for tensor in inputs)
        if not torch.is_grad_enabled() or not self._is_worth_recording(key):
            return work(weights, *inputs)
        if key not in self._recordings:
            # The same memory, without DDP's hooks, which belong to another stream.
            twins = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
            forward = self._record(lambda *given: work(twins, *given), inputs)

            def gradient(d_output: Tensor) -> Tensor:
                parts = torch.autograd.grad(forward.output, list(twins.values()), d_output)
                return torch.cat([part.flatten() for part in parts])

            self._recordings[key] = forward, self._record(gradient, [forward.output.detach()])
        output: Tensor = _Replayed.apply(*self._recordings[key], inputs, *weights.values())
        return output

    def _is_worth_recording(self, key: Hashable) -> bool:
        """A first, plain run also loads the kernels, which a recording cannot."""
        self._seen[key] += 1
        return self._device.type == "cuda" and self._seen[key] > 1

    def _record(self, work: Callable[..., Tensor], inputs: Sequence[Tensor]) -> _Recording:
        graph, own = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
        # Meanwhile other threads may load batches and save checkpoints.
        with _ONE_RECORDING_AT_A_TIME, torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            output = work(*own)
        self._pool = graph.pool()
        return _Recording(graph, own, output)


class _Replayed(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, forward: _Recording, backward: _Recording, inputs: Sequence[Tensor], *weights: Tensor
    ) -> Tensor:
        ctx.replay, ctx.shapes = backward, [weight.shape for weight in weights]
        return forward(*inputs)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        parts = ctx.replay(d_output).split([shape.numel() for shape in ctx.shapes])
        return None, None, None, *(part.view(shape) for part, shape in zip(parts, ctx.shapes, strict=True))
