"""The flat generator (Krause et al., section 5.1): one word RNN reads the image, then writes it all."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.attention import View
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.families.recurrent.equations.word_rnn import Cursor, Reading
from paragen_core.text.vocabulary import END, START


class FlatModel(Generator):
    """It stops by writing an empty sentence, so its loss on words includes that on when to stop."""

    def __init__(self, config: ModelConfig, feature_size: int, vocabulary_size: int) -> None:
        super().__init__(config, feature_size, vocabulary_size)
        self.topic_projection = nn.Linear(config.pooled_size, config.hidden_size)

    def read(self, images: Images, paragraphs: Paragraphs) -> tuple[Reading, Tensor]:
        topics, first = self.topic_projection(self.pool(images)), self.first_state(self.word_rnn.rnn, images)
        reading = self.word_rnn.read(topics, paragraphs.joined(), torch.arange(len(images)), first)
        return reading, topics.new_zeros(())

    def begin(self, images: Images) -> Cursor:
        topics = self.topic_projection(self.pool(images))
        return self.word_rnn.begin(topics, self.first_state(self.word_rnn.rnn, images))

    def outline(self, images: Images, max_sentences: int, stop_threshold: float) -> "_Outline":
        return _Outline(self, self.begin(images), self.view(images), stop_threshold)


@dataclass(frozen=True)
class _Outline:
    model: FlatModel
    first: Cursor
    view: View | None
    stop_threshold: float

    def start(self, index: int, rows: Tensor, previous: Cursor | None) -> tuple[Cursor, Tensor]:
        if previous is None:
            return self.first[rows], torch.zeros_like(rows, dtype=torch.bool)
        cursor = self.model.word_rnn.feed(previous, torch.full_like(rows, START))
        stop = self.model.logits(self.view, cursor.output, rows).softmax(dim=1)[:, END]
        return cursor, stop > self.stop_threshold
