"""Cross-entropy over the vocabulary, without ever holding all the logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_LOGITS_AT_ONCE = 2**22


def word_loss(states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor | None) -> Tensor:
    """The summed cross-entropy of `states @ weight.T + bias`, with each row's multiplied by its scale."""
    if states.is_cuda or not torch.is_grad_enabled():
        losses = functional.cross_entropy(functional.linear(states, weight, bias), targets, reduction="none")
        return losses.sum() if scales is None else losses @ scales
    loss: Tensor = _ChunkedLoss.apply(states, weight, bias, targets, scales)
    return loss


class _ChunkedLoss(torch.autograd.Function):
    """Finds each chunk's gradient at once, while its logits are still in the processor's cache."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scales: Tensor | None
    ) -> Tensor:
        d_states, d_weight, d_bias = (
            torch.empty_like(states),
            torch.zeros_like(weight),
            torch.zeros_like(bias),
        )
        chunks = -(-len(states) * len(weight) // _LOGITS_AT_ONCE)
        rows = -(-len(states) // chunks)
        scratch, loss = states.new_empty(rows, len(weight)), states.new_zeros(())
        for start in range(0, len(states), rows):
            chunk = slice(start, start + rows)
            part, wanted = states[chunk], targets[chunk]
            logits = torch.addmm(bias, part, weight.T, out=scratch[: len(part)])
            at_target = torch.arange(len(part)), wanted
            torch.log_softmax(logits, dim=1, out=logits)
            loss -= logits[at_target].sum() if scales is None else logits[at_target] @ scales[chunk]
            d_logits = logits.exp_()
            d_logits[at_target] -= 1
            if scales is not None:
                d_logits *= scales[chunk, None]
            torch.mm(d_logits, weight, out=d_states[chunk])
            d_weight.addmm_(d_logits.T, part)
            d_bias += d_logits.sum(dim=0)
        ctx.save_for_backward(d_states, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * d_loss for gradient in ctx.saved_tensors), None, None
