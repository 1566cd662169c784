"""Large matrix products, by the fastest library. Factors may be bfloat16, while sums stay float32."""

import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _onednn(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
    return result


def _has_onednn() -> bool:
    """The call is private to torch, so any release may drop or change it."""
    try:
        return _onednn(torch.ones(2, 3), torch.ones(3, 1), torch.ones(1)).tolist() == [[4], [4]]
    except (AttributeError, RuntimeError):
        return False


# torch multiplies with MKL, which runs at half speed on AMD's AVX-512. Its other library, oneDNN, does not.
PREFER_ONEDNN = (
    sys.platform == "linux"
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and b"AuthenticAMD" in Path("/proc/cpuinfo").read_bytes()
    and _has_onednn()
)
_LEAST_FOR_ONEDNN = 2**23  # multiplications; a smaller product loses more by the call than it gains


def _suits_onednn(rows: int, matrix: Tensor) -> bool:
    large = rows * matrix.numel() >= _LEAST_FOR_ONEDNN
    return PREFER_ONEDNN and large and matrix.is_cpu and matrix.dtype == torch.float32


def _grain(rows: int) -> int:
    """oneDNN keeps a kernel for each shape, and thousands take gigabytes. So rows are rounded."""
    return min(128, 1 << max(0, rows.bit_length() - 4))


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`, outside autograd."""
    rows = len(left)
    if not _suits_onednn(rows, right):
        return left @ right if bias is None else torch.addmm(bias, left, right)
    if missing := -rows % _grain(rows):
        left = functional.pad(left, (0, 0, 0, missing))
    return _onednn(left, right, bias).resize_(rows, right.shape[1])


def add_product(total: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Adds `left @ right`, in the precision of `right`."""
    if total.dtype == right.dtype and not _suits_onednn(len(left), right):
        return total.addmm_(left, right)
    return total.add_(product(left.to(right.dtype), right))


def weight_gradient(d_outputs: Tensor, inputs: Tensor) -> Tensor:
    """`d_outputs.T @ inputs`, outside autograd."""
    if not _suits_onednn(d_outputs.shape[1], inputs):
        return d_outputs.T @ inputs
    whole = len(inputs) - len(inputs) % _grain(len(inputs))
    # oneDNN copies a transposed left factor, so the narrower one goes there.
    if d_outputs.shape[1] <= inputs.shape[1]:
        return _onednn(d_outputs[:whole].T, inputs[:whole]).addmm_(d_outputs[whole:].T, inputs[whole:])
    return weight_gradient(inputs, d_outputs).T


def linear(inputs: Tensor, weight: Tensor, bias: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
    inputs, weight, bias = inputs.to(precision), weight.to(precision), bias.to(precision)
    if not _suits_onednn(inputs.shape[:-1].numel(), weight):
        return functional.linear(inputs, weight, bias).float()
    outputs: Tensor = _OneDNNLinear.apply(inputs.reshape(-1, inputs.shape[-1]), weight, bias)
    return outputs.view(*inputs.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return product(inputs, weight.T, bias)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, weight = ctx.saved_tensors
        return product(d_outputs, weight), weight_gradient(d_outputs, inputs), d_outputs.sum(dim=0)
