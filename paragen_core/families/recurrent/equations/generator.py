"""What the flat and the hierarchical generator share: the image goes in, and words come out."""

from abc import ABC, abstractmethod
from typing import Protocol

from torch import Tensor, nn

from paragen_core.devices import sent
from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.attention import RegionAttention, View
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.families.recurrent.equations.pooling import RegionPooling
from paragen_core.families.recurrent.equations.stars import StarRating
from paragen_core.families.recurrent.equations.word_rnn import Cursor, Reading, WordRNN
from paragen_core.families.recurrent.kernels.cells import State, state_from


class Outline(Protocol):
    """What a generator decides about a batch of images before it writes a word."""

    def start(self, index: int, rows: Tensor, previous: Cursor | None) -> tuple[Cursor, Tensor]:
        """Begins sentence `index` of `rows`, and says which of them would rather have ended before it."""


class Generator(nn.Module, ABC):
    def __init__(self, config: ModelConfig, feature_size: int, vocabulary_size: int) -> None:
        super().__init__()
        self.config, self.feature_size = config, feature_size
        size = config.hidden_size
        self.pooling = RegionPooling(feature_size, config.pooled_size, config.region_positions)
        self.dropout = nn.Dropout(config.dropout)
        self.word_rnn = WordRNN(
            config, vocabulary_size, config.dropout, config.topic_every_word, config.topic_scale
        )
        self.stars = StarRating(size) if config.stars else None
        self.attention = (
            RegionAttention(self.pooling.projection.in_features, size, config.dropout)
            if config.region_attention
            else None
        )

    @abstractmethod
    def read(self, images: Images, paragraphs: Paragraphs) -> tuple[Reading, Tensor]:
        """Runs over given paragraphs. Also gives the summed loss on when to stop."""

    @abstractmethod
    def outline(self, images: Images, max_sentences: int, stop_threshold: float) -> Outline: ...

    def seen(self, images: Images) -> Images:
        return images.largest_region() if self.config.whole_image else images

    def pool(self, images: Images) -> Tensor:
        pooled: Tensor = self.dropout(self.pooling(self.seen(images)))
        return pooled

    def first_state(self, rnn: nn.GRU | nn.LSTM, images: Images) -> State | None:
        return None if self.stars is None else state_from(rnn, self.stars(images.stars))

    def view(self, images: Images) -> View | None:
        if self.attention is None:
            return None
        seen = self.seen(images)
        return self.attention.view(self.pooling.regions(seen), seen.mask)

    def look(self, view: View | None, states: Tensor, owners: Tensor) -> Tensor:
        """The word RNN's states as the output layer takes them."""
        looked: Tensor = states if self.attention is None else self.attention(view, states, owners)
        return looked

    def logits(self, view: View | None, states: Tensor, owners: Tensor) -> Tensor:
        return self.word_rnn.logits(self.look(view, states, owners))

    def forward(
        self, images: Images, paragraphs: Paragraphs, scales: Tensor | None = None
    ) -> dict[str, Tensor]:
        """The two terms of both papers' loss, each summed over the batch.

        `scales` multiplies each paragraph's loss on words.
        """
        reading, stop_loss = self.read(images, paragraphs)
        states = self.look(self.view(images), reading.states, reading.owners)
        by_word = None if scales is None else scales[sent(reading.owners, scales.device)]
        return {"sentence": stop_loss, "word": self.word_rnn.loss(states, reading.targets, by_word)}
