"""The word RNN (Krause et al., section 4.3): it reads a topic, then START, then a sentence's words."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from paragen_core.config.model import WordModelShape
from paragen_core.data.vocabulary import PAD
from paragen_core.models.cells import Packing, State, build_rnn, run_packed
from paragen_core.models.inputs import Sentences
from paragen_core.models.word_loss import word_loss


@dataclass(frozen=True)
class Reading:
    """The top layer's states over some sentences, without padding."""

    states: Tensor  # [predictions, hidden size]
    targets: Tensor  # [predictions]: the token that each state should predict
    last_states: Tensor  # [sentences, hidden size]: after each sentence's last word


class WordRNN(nn.Module):
    def __init__(
        self,
        shape: WordModelShape,
        vocabulary_size: int,
        dropout: float = 0.0,
        topic_every_word: bool = False,
    ) -> None:
        super().__init__()
        self.topic_every_word = topic_every_word
        self.embedding = nn.Embedding(vocabulary_size, shape.hidden_size)
        self.rnn = build_rnn(shape.cell, shape.hidden_size, shape.hidden_size, shape.word_layers)
        self.output = nn.Linear(shape.hidden_size, vocabulary_size)
        self.dropout = nn.Dropout(dropout)

    def embed(self, words: Tensor, topics: Tensor) -> Tensor:
        embedded: Tensor = self.embedding(words)
        return embedded + topics if self.topic_every_word else embedded

    def read(self, topics: Tensor, sentences: Sentences) -> Reading:
        count, device = len(topics), topics.device
        packing = Packing.of(sentences.lengths + 2)
        sentence, position = packing.sequence[count:], packing.step[count:] - 1
        words = sentences.tokens[sentence, position]
        if self.topic_every_word:
            embedded = self.embed(words.to(device), topics.index_select(0, sentence.to(device)))
            which = torch.arange(len(words))
        else:
            distinct, which = words.unique(return_inverse=True)
            embedded = self.embedding(distinct.to(device))
        rows = torch.cat([packing.sequence[:count], count + which])
        states = run_packed(self.rnn, torch.cat([topics, embedded]), rows.to(device), packing.sizes)
        last = packing.by_sequence()[(sentences.lengths + 2).cumsum(dim=0) - 1]
        targets = sentences.tokens[sentence, position + 1]
        # The topic's row predicts nothing, nor does the last row of a sentence that was cut.
        wanted = (targets != PAD).nonzero()[:, 0]
        chosen = states.index_select(0, torch.cat([count + wanted, last]).to(device))
        predicting, last_states = chosen.split([len(wanted), count])
        return Reading(predicting, targets[wanted].to(device), last_states)

    def loss(self, readings: list[Reading]) -> Tensor:
        """Cross-entropy, summed over every word and END."""
        states = self.dropout(torch.cat([reading.states for reading in readings]))
        targets = torch.cat([reading.targets for reading in readings])
        return word_loss(states, self.output.weight, self.output.bias, targets)

    def step(self, inputs: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Feeds topics or embedded words [rows, hidden size], and gives the top layer's output."""
        output, new_state = self.rnn(inputs[None], state)
        return output[0], new_state
