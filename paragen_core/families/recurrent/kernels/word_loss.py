"""Cross-entropy over the vocabulary, without ever holding all the logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.recurrent.kernels.products import linear, product, weight_gradient

_LOGITS_AT_ONCE = 2**22


def word_loss(states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor | None) -> Tensor:
    """The summed cross-entropy of `states @ weight.T + bias`, with each row's multiplied by its scale.

    Products have the precision of `weight`.
    """
    if not states.is_cpu or not torch.is_grad_enabled():
        logits = linear(states, weight, bias, weight.dtype)
        losses = functional.cross_entropy(logits, targets, reduction="none")
        return losses.sum() if scales is None else losses @ scales
    loss: Tensor = _ChunkedLoss.apply(states.to(weight.dtype), weight, bias, targets, scales)
    return loss


class _ChunkedLoss(torch.autograd.Function):
    """Finds each chunk's gradient at once, while its logits are still in the processor's cache."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor | None
    ) -> Tensor:
        d_states, d_bias, loss = torch.empty_like(states), torch.zeros_like(bias), bias.new_zeros(())
        d_weight = None
        chunks = -(-len(states) * len(weight) // _LOGITS_AT_ONCE)
        rows = -(-len(states) // chunks)
        for start in range(0, len(states), rows):
            chunk = slice(start, start + rows)
            part, wanted = states[chunk], targets[chunk]
            logits = linear(part, weight, bias, weight.dtype)
            at_target = torch.arange(len(part)), wanted
            torch.log_softmax(logits, dim=1, out=logits)
            loss -= logits[at_target].sum() if scales is None else logits[at_target] @ scales[chunk]
            d_logits = logits.exp_()
            d_logits[at_target] -= 1
            if scales is not None:
                d_logits *= scales[chunk, None]
            d_bias += d_logits.sum(dim=0)
            d_logits = d_logits.to(weight.dtype)
            d_states[chunk] = product(d_logits, weight)
            d_chunk = weight_gradient(d_logits, part).float()
            d_weight = d_chunk if d_weight is None else d_weight.add_(d_chunk)
        ctx.save_for_backward(d_states, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * d_loss for gradient in ctx.saved_tensors), None, None
