"""Training examples, batch by batch. Features stay on disk until a batch needs them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import torch

from paragen_core.config.train import TrainConfig
from paragen_core.data.prepared import Text
from paragen_core.data.text import split_sentences
from paragen_core.data.vocabulary import END, Vocabulary
from paragen_core.features.store import FeatureStore
from paragen_core.models.inputs import Images, Paragraphs


def token_counts(sentences: Iterable[Sequence[int]], vocabulary_size: int) -> torch.Tensor:
    tokens = [token for sentence in sentences for token in (*sentence, END)]
    return torch.bincount(torch.tensor(tokens), minlength=vocabulary_size)


class Examples(Protocol):
    def __len__(self) -> int: ...

    def batch(self, indices: Sequence[int], device: torch.device) -> tuple[object, ...]:
        """The arguments of the model's `forward`."""


class ParagraphExamples:
    def __init__(
        self, texts: Sequence[Text], vocabulary: Vocabulary, features: FeatureStore, config: TrainConfig
    ) -> None:
        self._digests = [text.digest for text in texts]
        self._paragraphs = [[vocabulary.encode(s) for s in split_sentences(text.text)] for text in texts]
        self._features = features
        self._max_sentences, self._max_words = config.max_sentences, config.max_words

    def __len__(self) -> int:
        return len(self._paragraphs)

    def batch(self, indices: Sequence[int], device: torch.device) -> tuple[Images, Paragraphs]:
        images = Images.stack([self._features[self._digests[index]] for index in indices], device)
        paragraphs = [self._paragraphs[index] for index in indices]
        return images, Paragraphs.stack(paragraphs, self._max_sentences, self._max_words)

    def sentences(self) -> Iterator[Sequence[int]]:
        return (sentence for paragraph in self._paragraphs for sentence in paragraph)

    def percent_cut(self) -> float:
        """How much of the text, in words, the length limits take away."""
        kept = sum(len(s[: self._max_words]) for p in self._paragraphs for s in p[: self._max_sentences])
        return 100 - 100 * kept / sum(map(len, self.sentences()))
