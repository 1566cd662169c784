"""The hierarchical generator: Krause's model, and with a coupling unit, Chatterjee and Schwing's."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.devices import sent
from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.coupling import CoherenceNet, CouplingUnit, global_topic
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.families.recurrent.equations.latent import Latent, Posterior
from paragen_core.families.recurrent.equations.sentence_rnn import SentenceRNN, sentence_mask
from paragen_core.families.recurrent.equations.word_rnn import Cursor, Reading
from paragen_core.families.recurrent.kernels.products import Linear


class HierarchicalModel(Generator):
    def __init__(self, config: ModelConfig, feature_size: int, vocabulary_size: int) -> None:
        super().__init__(config, feature_size, vocabulary_size)
        size, coupling = config.hidden_size, config.coupling
        # Krause's topics have size P and are projected for the word RNN; the coupled ones have size H.
        topic_size = size if coupling else config.pooled_size
        self.sentence_rnn = SentenceRNN(config.cell, config.pooled_size, size, topic_size)
        self.coupling = CouplingUnit(coupling, size) if coupling else None
        self.topic_projection = nn.Identity() if coupling else Linear(topic_size, size)
        self.coherence = CoherenceNet(size) if coupling and coupling.coherence else None
        self.latent = Latent(config.latent_size or size, size, config.pooled_size) if config.latent else None

    def plan(self, images: Images, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Topics [images, sentences, size] and stop logits [images, sentences], zero outside `mask`."""
        first = self.first_state(self.sentence_rnn.rnn, images)
        if self.latent is not None:
            z = images.normal(self.latent.size) if images.latent is None else images.latent
            _, first = self.sentence_rnn.rnn(self.latent.decoder(z)[None], first)
        topics, stop_logits = self.sentence_rnn(self.pool(images), mask.sum(dim=1), first)
        real = tuple(sent(mask.nonzero().T, topics.device))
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

    def read(self, images: Images, paragraphs: Paragraphs) -> tuple[Reading, Tensor]:
        topics, stop_logits = self.plan(images, paragraphs.mask)
        stops, mask = (sent(t, topics.device).to(stop_logits) for t in (paragraphs.stops, paragraphs.mask))
        stop_loss = functional.binary_cross_entropy_with_logits(stop_logits, stops, mask, reduction="sum")
        return self._read_sentences(topics, paragraphs), stop_loss

    def _read_sentences(self, topics: Tensor, paragraphs: Paragraphs) -> Reading:
        """All at once, unless each depends on the one before."""
        device = topics.device
        summary = self.global_topic(topics, sent(paragraphs.mask, device))
        owner, position = paragraphs.mask.nonzero(as_tuple=True)
        if self.coherence is None:
            rows = sent(owner, device)
            opening = self.opening(topics[rows, sent(position, device)], summary[rows], None)
            return self.word_rnn.read(opening, paragraphs.sentences, owner)
        readings: list[Reading] = []
        for index in range(topics.shape[1]):
            now = position == index
            rows, previous = sent(owner[now], device), None
            if index:
                goes_on = paragraphs.mask[paragraphs.mask[:, index - 1], index].nonzero()[:, 0]
                previous = readings[-1].last_states[sent(goes_on, device)]
            opening = self.opening(topics[rows, index], summary[rows], previous)
            readings.append(self.word_rnn.read(opening, paragraphs.sentences[now], owner[now]))
        return Reading.join(readings)

    def posterior(self, images: Images, paragraphs: Paragraphs) -> Posterior:
        """The VAE's encoder is the same nets, reading the references with z at zero."""
        assert self.latent is not None
        without_z = replace(images, latent=images.features.new_zeros(len(images), self.latent.size))
        return self.latent.posterior(self.read(without_z, paragraphs)[0], len(images))

    def outline(self, images: Images, max_sentences: int, stop_threshold: float) -> "_Outline":
        """All topics and stops come first: the global topic needs them."""
        topics, stop_logits = self.plan(images, torch.ones(len(images), max_sentences, dtype=torch.bool))
        mask = sentence_mask(stop_logits, stop_threshold)
        return _Outline(self, topics, mask, self.global_topic(topics, mask))


@dataclass(frozen=True)
class _Outline:
    model: HierarchicalModel
    topics: Tensor
    mask: Tensor
    summary: Tensor

    def start(self, index: int, rows: Tensor, previous: Cursor | None) -> tuple[Cursor, Tensor]:
        last_states = None if previous is None else previous.output
        opening = self.model.opening(self.topics[rows, index], self.summary[rows], last_states)
        return self.model.word_rnn.begin(opening), ~self.mask[rows, index]
