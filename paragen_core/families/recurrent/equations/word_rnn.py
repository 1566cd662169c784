"""The word RNN (Krause et al., section 4.3): it reads a topic, then START, then a sentence's words."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.devices import sent
from paragen_core.families.recurrent.config.model import WordModelShape
from paragen_core.families.recurrent.equations.inputs import Sentences
from paragen_core.families.recurrent.kernels.cells import (
    Packing,
    State,
    build_rnn,
    run_packed,
    state_parts,
    state_rows,
    step,
)
from paragen_core.families.recurrent.kernels.products import linear
from paragen_core.families.recurrent.kernels.word_loss import word_loss
from paragen_core.text.vocabulary import END, PAD, START


@dataclass(frozen=True)
class Reading:
    """The top layer's states over some sentences, without padding."""

    states: Tensor  # [predictions, hidden size]
    targets: Tensor  # [predictions]: the token that each state should predict
    owners: Tensor  # [predictions], on the CPU: whose text each is
    last_states: Tensor  # [sentences, hidden size]: after each sentence's last word

    @classmethod
    def join(cls, parts: Sequence["Reading"]) -> "Reading":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class Cursor:
    """The word RNN in the middle of writing, for several rows."""

    topics: Tensor  # [rows, hidden size]
    state: State

    @property
    def output(self) -> Tensor:  # [rows, hidden size]
        return state_parts(self.state)[0][-1]

    def __getitem__(self, rows: Tensor) -> "Cursor":
        return Cursor(self.topics[rows], state_rows(self.state, rows))

    def where(self, mine: Tensor, other: "Cursor") -> "Cursor":
        pairs = zip(state_parts(self.state), state_parts(other.state), strict=True)
        first, *rest = (own.where(mine[:, None], theirs) for own, theirs in pairs)
        return Cursor(self.topics, (first, rest[0]) if rest else first)

    def __setitem__(self, rows: Tensor, other: "Cursor") -> None:
        for mine, theirs in zip(state_parts(self.state), state_parts(other.state), strict=True):
            mine[:, rows] = theirs


class WordRNN(nn.Module):
    def __init__(
        self,
        shape: WordModelShape,
        vocabulary_size: int,
        dropout: float = 0.0,
        topic_every_word: bool = False,
        topic_scale: float | None = None,
    ) -> None:
        super().__init__()
        self.topic_every_word = topic_every_word
        self.topic_scale = topic_scale if topic_every_word else None
        self.embedding = nn.Embedding(vocabulary_size, shape.hidden_size)
        self.rnn = build_rnn(shape.cell, shape.hidden_size, shape.hidden_size, shape.word_layers)
        self.output = nn.Linear(shape.hidden_size, vocabulary_size)
        self.dropout = nn.Dropout(dropout)
        self.precision = torch.float32

    def scaled(self, topics: Tensor) -> Tensor:
        if self.topic_scale is None:
            return topics
        return self.topic_scale * functional.rms_norm(topics, topics.shape[1:], eps=1e-6)

    def embed(self, words: Tensor, topics: Tensor) -> Tensor:
        embedded: Tensor = self.embedding(words)
        return embedded + topics if self.topic_every_word else embedded

    def read(
        self, topics: Tensor, sentences: Sentences, owners: Tensor, first: State | None = None
    ) -> Reading:
        count, device, topics = len(topics), topics.device, self.scaled(topics)
        packing = Packing.of(sentences.lengths + 2)
        sentence, position = packing.sequence[count:], packing.step[count:] - 1
        words = sentences.tokens[sentence, position]
        # Within a flat paragraph, each sentence starts as a lone one does.
        words[(words == END) | (words == PAD)] = START
        if self.topic_every_word:
            embedded = self.embed(sent(words, device), topics.index_select(0, sent(sentence, device)))
            which = torch.arange(len(words))
        else:
            distinct, which = words.unique(return_inverse=True)
            embedded = self.embedding(sent(distinct, device))
        rows = torch.cat([packing.sequence[:count], count + which])
        states = run_packed(
            self.rnn, torch.cat([topics, embedded]), sent(rows, device), packing, first, self.precision
        )
        last = packing.by_sequence()[(sentences.lengths + 2).cumsum(dim=0) - 1]
        targets = sentences.tokens[sentence, position + 1]
        # The topic's row predicts nothing, nor does the last row of a sentence that was cut.
        wanted = (targets != PAD).nonzero()[:, 0]
        chosen = states.index_select(0, sent(torch.cat([count + wanted, last]), device))
        predicting, last_states = chosen.split([len(wanted), count])
        return Reading(predicting, sent(targets[wanted], device), owners[sentence[wanted]], last_states)

    def loss(self, states: Tensor, targets: Tensor, scales: Tensor | None = None) -> Tensor:
        """Cross-entropy, summed over every word and END."""
        weight = self.output.weight.to(self.precision)
        return word_loss(self.dropout(states), weight, self.output.bias, targets, scales)

    def logits(self, states: Tensor) -> Tensor:
        """In float32 whatever the training's precision, so that an epoch is chosen by what it will write."""
        return linear(states, self.output.weight, self.output.bias)

    def begin(self, topics: Tensor, first: State | None = None) -> Cursor:
        """Reads the topics and START."""
        topics = self.scaled(topics)
        cursor = Cursor(topics, step(self.rnn, topics, None, first))
        return self.feed(cursor, torch.full_like(topics[:, 0], START).long())

    def feed(self, cursor: Cursor, words: Tensor) -> Cursor:
        rows = None
        if words.is_cpu and not self.topic_every_word:
            words, rows = words.unique(return_inverse=True)
        return Cursor(cursor.topics, step(self.rnn, self.embed(words, cursor.topics), rows, cursor.state))
