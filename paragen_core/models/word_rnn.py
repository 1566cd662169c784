"""The word RNN (Krause et al., section 4.3): it reads a topic, then START, then a sentence's words."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from paragen_core.config.model import WordModelShape
from paragen_core.data.vocabulary import PAD
from paragen_core.models.cells import CELLS, State
from paragen_core.models.inputs import Sentences


@dataclass(frozen=True)
class Reading:
    """The top layer's states over some sentences, without padding."""

    states: Tensor  # [predictions, hidden size]
    targets: Tensor  # [predictions]: the token that each state should predict
    last_states: Tensor  # [sentences, hidden size]: after each sentence's last word


class WordRNN(nn.Module):
    def __init__(self, shape: WordModelShape, vocabulary_size: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, shape.hidden_size)
        self.rnn = CELLS[shape.cell](shape.hidden_size, shape.hidden_size, shape.word_layers)
        self.output = nn.Linear(shape.hidden_size, vocabulary_size)
        self.dropout = nn.Dropout(dropout)

    def read(self, topics: Tensor, sentences: Sentences) -> Reading:
        device = topics.device
        lengths, order = sentences.lengths.sort(descending=True, stable=True)
        present = torch.arange(int(lengths[0]) + 1)[:, None] <= lengths  # [steps, sentences]
        step, row = present.nonzero(as_tuple=True)
        words, targets = sentences.tokens[order[row], step], sentences.tokens[order[row], step + 1]
        rows_per_step = present.sum(dim=1)
        inputs = torch.cat([topics[order.to(device)], self.dropout(self.embedding(words.to(device)))])
        packed, _ = self.rnn(PackedSequence(inputs, torch.cat([rows_per_step[:1], rows_per_step])))
        states = packed.data[len(topics) :]
        last = (rows_per_step.cumsum(0) - rows_per_step)[sentences.lengths] + order.argsort()
        return Reading(states, targets.to(device), states[last.to(device)])

    def loss(self, readings: list[Reading]) -> Tensor:
        """Cross-entropy, summed over every word and END."""
        states = self.dropout(torch.cat([reading.states for reading in readings]))
        targets = torch.cat([reading.targets for reading in readings])
        return functional.cross_entropy(self.output(states), targets, ignore_index=PAD, reduction="sum")

    def step(self, inputs: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Feeds topics or embedded words [rows, hidden size], and gives the top layer's output."""
        output, new_state = self.rnn(inputs[None], state)
        return output[0], new_state
