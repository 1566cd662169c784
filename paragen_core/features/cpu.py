"""Running frozen networks faster on a CPU."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor, nn

from paragen_core.devices import best_precision

_USUAL_ROWS = 64


def prepack(network: nn.Module) -> None:
    """oneDNN rearranges a bfloat16 weight for every product. This does so once, and ends training."""
    native = best_precision(torch.device("cpu")) == torch.bfloat16 and torch.backends.mkldnn.is_available()
    for layer in network.modules():
        if (
            native
            and isinstance(layer, nn.Linear)
            and layer.weight.is_cpu
            and layer.weight.dtype == torch.bfloat16
        ):
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _USUAL_ROWS)
            layer.forward = partial(_linear, packed, layer.bias)  # type: ignore[method-assign]


def _linear(packed: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")  # type: ignore[no-any-return]


def side_by_side[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Deals torch's threads out among the parts. On one part, they wait for each other at every step."""
    threads = torch.get_num_threads()
    if (workers := min(threads, len(parts))) <= 1:
        return list(map(work, parts))

    def take_share() -> None:
        torch.get_num_threads()  # Without this, a thread's first product would reset its number.
        torch.set_num_threads(threads // workers)

    try:
        with ThreadPoolExecutor(workers, initializer=take_share) as pool:
            return list(pool.map(work, parts))
    finally:
        torch.set_num_threads(threads)
