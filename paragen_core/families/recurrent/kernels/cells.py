"""Stacked GRU or LSTM layers that do no work on padding."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from paragen_core.devices import sent
from paragen_core.families.recurrent.kernels.products import linear
from paragen_core.families.recurrent.kernels.recurrence import PackedGRU, PackedLSTM

State = Tensor | tuple[Tensor, Tensor]
"""[layers, rows, hidden size]; an LSTM has two."""


@dataclass(frozen=True)
class Packing:
    """Sequences laid out step after step, longest first, as recurrent layers take them."""

    sequence: Tensor  # [rows]: whose row it is
    step: Tensor  # [rows]
    sizes: list[int]  # rows at each step

    @classmethod
    def of(cls, lengths: Tensor) -> Self:
        ordered, order = lengths.sort(descending=True, stable=True)
        present = torch.arange(int(ordered[0]))[:, None] < ordered
        step, rank = present.nonzero(as_tuple=True)
        return cls(order[rank], step, present.sum(dim=1).tolist())

    def by_sequence(self) -> Tensor:
        """The rows in the order of sequence after sequence."""
        return self.sequence.argsort(stable=True)


def build_rnn(cell: str, input_size: int, hidden_size: int, layers: int = 1) -> nn.GRU | nn.LSTM:
    return (nn.GRU if cell == "gru" else nn.LSTM)(input_size, hidden_size, layers)


def state_from(rnn: nn.GRU | nn.LSTM, hidden: Tensor) -> State:
    """`hidden` [rows, hidden size] in every layer."""
    layers = hidden.repeat(rnn.num_layers, 1, 1)
    return layers if isinstance(rnn, nn.GRU) else (layers, torch.zeros_like(layers))


def run_packed(
    rnn: nn.GRU | nn.LSTM,
    inputs: Tensor,
    rows: Tensor,
    packing: Packing,
    first: State | None = None,
    precision: torch.dtype = torch.float32,
) -> Tensor:
    """The top layer's states for the packed sequence `inputs[rows]`, from each sequence's `first` state.

    An input that several rows share, such as a common word, is projected once.
    """
    sizes = packing.sizes
    if not inputs.is_cpu or first is not None:  # cuDNN fuses all this, and our layers start from zero
        if first is not None:
            first = state_rows(first, sent(packing.sequence[: sizes[0]], inputs.device))
        # Not under autocast, which may run cuDNN's layers in float16, where small gradients vanish.
        states: Tensor = rnn(PackedSequence(inputs[rows], torch.tensor(sizes)), first)[0].data
        return states
    layer = PackedGRU if isinstance(rnn, nn.GRU) else PackedLSTM
    for depth, (input_weight, state_weight, input_bias, state_bias) in enumerate(rnn.all_weights):
        projected = linear(inputs, input_weight, input_bias, precision)
        inputs = layer.apply(
            projected if depth else projected.index_select(0, rows),
            state_weight.to(precision),
            state_bias,
            sizes,
        )
    return inputs


@torch.no_grad()
def step(rnn: nn.GRU | nn.LSTM, inputs: Tensor, rows: Tensor | None, state: State | None) -> State:
    """The state after reading `inputs[rows]`, or `inputs`. As in `run_packed`, each is projected once."""
    if inputs.is_cuda:
        fused: State = rnn((inputs if rows is None else inputs[rows])[None], state)[1]
        return fused
    count, size = len(inputs if rows is None else rows), rnn.hidden_size
    start = state_parts(state_from(rnn, inputs.new_zeros(count, size)) if state is None else state)
    after = tuple(map(torch.empty_like, start))
    for depth, (input_weight, state_weight, input_bias, state_bias) in enumerate(rnn.all_weights):
        given = linear(inputs, input_weight, input_bias)
        if rows is not None and not depth:
            given = given.index_select(0, rows)
        before = [part[depth] for part in start]
        own = state_bias[None] if state is None else linear(before[0], state_weight, state_bias)
        if isinstance(rnn, nn.GRU):
            reset, update = given[:, : 2 * size].add_(own[:, : 2 * size]).sigmoid_().chunk(2, dim=1)
            new = torch.addcmul(given[:, 2 * size :], reset, own[:, 2 * size :]).tanh_()
            inputs = torch.lerp(new, before[0], update, out=after[0][depth])
        else:
            entry, forget, new, outlet = given.add_(own).chunk(4, dim=1)
            cell = torch.mul(forget.sigmoid_(), before[1], out=after[1][depth])
            cell.addcmul_(entry.sigmoid_(), new.tanh_())
            inputs = torch.mul(outlet.sigmoid_(), cell.tanh(), out=after[0][depth])
    return after[0] if isinstance(rnn, nn.GRU) else (after[0], after[1])


def state_rows(state: State, rows: Tensor) -> State:
    return state[:, rows] if isinstance(state, Tensor) else (state[0][:, rows], state[1][:, rows])


def state_parts(state: State) -> tuple[Tensor, ...]:
    return (state,) if isinstance(state, Tensor) else state
