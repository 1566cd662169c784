"""Matrix products whose factors may be bfloat16, while sums and results stay float32."""

import torch
from torch import Tensor
from torch.nn import functional


def linear(inputs: Tensor, weight: Tensor, bias: Tensor, precision: torch.dtype) -> Tensor:
    return functional.linear(inputs.to(precision), weight.to(precision), bias.to(precision)).float()


def add_product(total: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """In the precision of `right`."""
    if total.dtype == right.dtype:
        return total.addmm_(left, right)
    return total.add_(left.to(right.dtype) @ right)
