"""One GRU or LSTM layer over packed rows, with its own backward pass.

Autograd would multiply out a weight gradient at every step, in small and slow products. Here a
step only passes the state's gradient on, and the weight gradient is one product at the end.

Rows are packed as in torch's PackedSequence: step after step, longest sequence first, with
`sizes[t]` rows at step t. `inputs` are already projected, and may be overwritten. States start at zero.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from paragen_core.families.recurrent.kernels.products import add_product, weight_gradient


def _weight_gradient(d_gates: Tensor, hidden: Tensor, sizes: Sequence[int], precision: torch.dtype) -> Tensor:
    """Each row after the first step meets the state of the same sequence one step earlier."""
    counts = torch.tensor(sizes)
    previous = torch.arange(sizes[0], sum(sizes)) - counts[:-1].repeat_interleave(counts[1:])
    return weight_gradient(d_gates[sizes[0] :].to(precision), hidden.to(precision)[previous])


def _steps(sizes: Sequence[int]) -> list[tuple[slice, slice | None]]:
    """Each step's rows, and those sequences' rows at the step before."""
    starts = [0, *accumulate(sizes)]
    return [
        (slice(starts[t], starts[t] + size), slice(starts[t - 1], starts[t - 1] + size) if t else None)
        for t, size in enumerate(sizes)
    ]


class PackedGRU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: Sequence[int]) -> Tensor:
        size = weight.shape[1]
        # r and z, then the state's own part of n, which r scales
        gates = torch.cat(
            [inputs[:, : 2 * size] + bias[: 2 * size], bias[2 * size :].expand(len(inputs), -1)], 1
        )
        new, hidden = inputs[:, 2 * size :].clone(), inputs.new_empty(len(inputs), size)
        both, (reset, update, own) = gates[:, : 2 * size], gates.chunk(3, dim=1)
        transposed, zero = weight.T, inputs.new_zeros(())
        for now, before in _steps(sizes):
            state = zero if before is None else hidden[before]
            if before is not None:
                add_product(gates[now], state, transposed)
            both[now].sigmoid_()
            torch.lerp(new[now].addcmul_(reset[now], own[now]).tanh_(), state, update[now], out=hidden[now])
        ctx.sizes = sizes
        ctx.save_for_backward(gates, new, hidden, weight)
        return hidden

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, new, hidden, weight = ctx.saved_tensors
        size = weight.shape[1]
        reset, update, own = gates.chunk(3, dim=1)
        # The derivatives of a row's state by its gates' inputs; the loop scales them by the state's gradient.
        by_new = torch.ops.aten.tanh_backward(1 - update, new)
        d_gates = torch.empty_like(gates)
        d_reset, d_update, d_own = d_gates.chunk(3, dim=1)
        torch.mul(by_new, reset, out=d_own)
        torch.mul(d_own * own, 1 - reset, out=d_reset)
        torch.mul(hidden - new, 1 - update, out=d_update)
        d_hidden, by_gate = d_output.clone(), d_gates.view(-1, 3, size)
        for now, before in reversed(_steps(ctx.sizes)):
            d_now = d_hidden[now]
            by_gate[now].mul_(d_now[:, None])
            if before is not None:
                add_product(d_hidden[before].addcmul_(d_now, update[now]), d_gates[now], weight)
        d_weight = _weight_gradient(d_gates, hidden, ctx.sizes, weight.dtype)
        d_bias = d_gates.sum(dim=0)
        torch.mul(by_new, d_hidden, out=d_own)
        return d_gates, d_weight, d_bias, None


class PackedLSTM(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, sizes: Sequence[int]) -> Tensor:
        size = weight.shape[1]
        gates = inputs.add_(bias)
        cell, squashed, hidden = (inputs.new_empty(len(inputs), size) for _ in range(3))
        both, (entry, forget, new, outlet) = gates[:, : 2 * size], gates.chunk(4, dim=1)
        transposed = weight.T
        for now, before in _steps(sizes):
            if before is not None:
                add_product(gates[now], hidden[before], transposed)
            both[now].sigmoid_()
            memory = torch.mul(entry[now], new[now].tanh_(), out=cell[now])
            if before is not None:
                memory.addcmul_(forget[now], cell[before])
            torch.mul(outlet[now].sigmoid_(), torch.tanh(memory, out=squashed[now]), out=hidden[now])
        ctx.sizes = sizes
        ctx.save_for_backward(gates, cell, squashed, hidden, weight)
        return hidden

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, cell, squashed, hidden, weight = ctx.saved_tensors
        through_sigmoid, through_tanh = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
        entry, forget, new, outlet = gates.chunk(4, dim=1)
        d_gates = torch.empty_like(gates)
        d_entry, d_forget, d_new, d_outlet = d_gates.chunk(4, dim=1)
        d_hidden, d_cell = d_output.clone(), torch.zeros_like(cell)
        for now, before in reversed(_steps(ctx.sizes)):
            d_now = d_hidden[now]
            d_memory = d_cell[now].addcmul_(through_tanh(d_now, squashed[now]), outlet[now])
            through_sigmoid(d_now * squashed[now], outlet[now], grad_input=d_outlet[now])
            through_sigmoid(d_memory * new[now], entry[now], grad_input=d_entry[now])
            through_tanh(d_memory * entry[now], new[now], grad_input=d_new[now])
            if before is None:
                d_forget[now].zero_()
            else:
                through_sigmoid(d_memory * cell[before], forget[now], grad_input=d_forget[now])
                torch.mul(d_memory, forget[now], out=d_cell[before])
                add_product(d_hidden[before], d_gates[now], weight)
        d_weight = _weight_gradient(d_gates, hidden, ctx.sizes, weight.dtype)
        return d_gates, d_weight, d_gates.sum(dim=0), None
