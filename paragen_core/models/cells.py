"""The recurrent cells that the papers use."""

from torch import Tensor, nn

CELLS: dict[str, type[nn.GRU] | type[nn.LSTM]] = {"gru": nn.GRU, "lstm": nn.LSTM}

State = Tensor | tuple[Tensor, Tensor]
"""[layers, rows, hidden size]; an LSTM has two."""


def state_rows(state: State, rows: Tensor) -> State:
    return state[:, rows] if isinstance(state, Tensor) else (state[0][:, rows], state[1][:, rows])
