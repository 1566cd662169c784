"""The hierarchical generator: Krause's model, and with a coupling unit, Chatterjee and Schwing's."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.config.model import ModelConfig
from paragen_core.models.coupling import CoherenceNet, CouplingUnit, global_topic
from paragen_core.models.inputs import Images, Paragraphs
from paragen_core.models.pooling import RegionPooling
from paragen_core.models.sentence_rnn import SentenceRNN
from paragen_core.models.word_rnn import Reading, WordRNN


class HierarchicalModel(nn.Module):
    def __init__(self, config: ModelConfig, feature_size: int, vocabulary_size: int) -> None:
        super().__init__()
        self.config, self.feature_size = config, feature_size
        size, coupling = config.hidden_size, config.coupling
        self.pooling = RegionPooling(feature_size, config.pooled_size, config.region_positions)
        self.dropout = nn.Dropout(config.dropout)
        # Krause's topics have size P and are projected for the word RNN; the coupled ones have size H.
        topic_size = size if coupling else config.pooled_size
        self.sentence_rnn = SentenceRNN(config.cell, config.pooled_size, size, topic_size)
        self.coupling = CouplingUnit(coupling, size) if coupling else None
        self.topic_projection = nn.Identity() if coupling else nn.Linear(topic_size, size)
        self.coherence = CoherenceNet(size) if coupling and coupling.coherence else None
        self.word_rnn = WordRNN(config, vocabulary_size, config.dropout, config.topic_every_word)

    def plan(self, images: Images, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Topics [images, sentences, size] and stop logits [images, sentences], zero outside `mask`."""
        topics, stop_logits = self.sentence_rnn(self.dropout(self.pooling(images)), mask.sum(dim=1))
        real = tuple(mask.nonzero().T.to(topics.device))
        topics = self.topic_projection(topics)
        return (
            topics.new_zeros(*mask.shape, topics.shape[1]).index_put(real, topics),
            stop_logits.new_zeros(mask.shape).index_put(real, stop_logits),
        )

    def global_topic(self, topics: Tensor, mask: Tensor) -> Tensor:
        if self.config.coupling and self.config.coupling.global_topic:
            return global_topic(topics, mask)
        return torch.zeros_like(topics[:, 0])

    def opening(self, topic: Tensor, global_topic: Tensor, previous: Tensor | None) -> Tensor:
        """The word RNN's first input. `previous` is its last state for the sentence before, if any."""
        if self.coupling is None:
            return topic
        if self.coherence is None or previous is None:
            coherence = torch.zeros_like(topic)
        else:
            coherence = self.coherence(previous)
        coupled: Tensor = self.coupling(topic, coherence, global_topic)
        return coupled

    def read(self, topics: Tensor, paragraphs: Paragraphs) -> list[Reading]:
        """Runs the word RNN over given sentences: all at once, unless each depends on the one before."""
        device = topics.device
        summary = self.global_topic(topics, paragraphs.mask.to(device))
        owner, position = paragraphs.mask.nonzero(as_tuple=True)
        if self.coherence is None:
            rows = owner.to(device)
            opening = self.opening(topics[rows, position.to(device)], summary[rows], None)
            return [self.word_rnn.read(opening, paragraphs.sentences)]
        readings: list[Reading] = []
        for index in range(topics.shape[1]):
            rows, previous = owner[position == index].to(device), None
            if index:
                goes_on = paragraphs.mask[paragraphs.mask[:, index - 1], index].nonzero()[:, 0]
                previous = readings[-1].last_states[goes_on.to(device)]
            opening = self.opening(topics[rows, index], summary[rows], previous)
            readings.append(self.word_rnn.read(opening, paragraphs.sentences[position == index]))
        return readings

    def forward(self, images: Images, paragraphs: Paragraphs) -> dict[str, Tensor]:
        """The two terms of both papers' loss, each summed over the batch."""
        topics, stop_logits = self.plan(images, paragraphs.mask)
        stops, mask = paragraphs.stops.to(stop_logits), paragraphs.mask.to(stop_logits)
        return {
            "sentence": functional.binary_cross_entropy_with_logits(
                stop_logits, stops, mask, reduction="sum"
            ),
            "word": self.word_rnn.loss(self.read(topics, paragraphs)),
        }
