"""What a model is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from paragen_core.data.vocabulary import END, PAD, START
from paragen_core.features.regions import Regions

Ids = Sequence[int]


@dataclass(frozen=True)
class Images:
    features: Tensor  # [images, regions, feature size]
    boxes: Tensor  # [images, regions, 4]
    mask: Tensor  # [images, regions], true for a real region

    @classmethod
    def stack(cls, images: Sequence[Regions], device: torch.device) -> Self:
        features = pad_sequence([image.features for image in images], batch_first=True)
        boxes = pad_sequence([image.boxes for image in images], batch_first=True)
        counts = torch.tensor([len(image.boxes) for image in images])
        mask = torch.arange(features.shape[1]) < counts[:, None]
        return cls(features.to(device).float(), boxes.to(device), mask.to(device))


@dataclass(frozen=True)
class Sentences:
    """Stays on the CPU, where the lengths decide what is computed."""

    tokens: Tensor  # [sentences, longest + 2]: START, the words, END, then padding
    lengths: Tensor  # [sentences], in words

    @classmethod
    def stack(cls, sentences: Sequence[Ids], max_words: int | None = None) -> Self:
        """A sentence that is cut to `max_words` has no END, since it does not end there."""
        kept = [words[:max_words] for words in sentences]
        width = max(map(len, kept)) + 2
        rows = [
            [START, *words, END if len(words) == len(whole) else PAD] + [PAD] * (width - len(words) - 2)
            for words, whole in zip(kept, sentences, strict=True)
        ]
        return cls(torch.tensor(rows), torch.tensor([len(words) for words in kept]))

    def __getitem__(self, rows: Tensor) -> "Sentences":
        return Sentences(self.tokens[rows], self.lengths[rows])


@dataclass(frozen=True)
class Paragraphs:
    sentences: Sentences  # paragraph after paragraph
    mask: Tensor  # [paragraphs, most sentences], true for a real sentence
    stops: Tensor  # [paragraphs, most sentences], 1 for the sentence that ends its paragraph

    @classmethod
    def stack(
        cls,
        paragraphs: Sequence[Sequence[Ids]],
        max_sentences: int | None = None,
        max_words: int | None = None,
    ) -> Self:
        """A paragraph that is cut to `max_sentences` has no stop, since it does not end there."""
        kept = [paragraph[:max_sentences] for paragraph in paragraphs]
        positions = torch.arange(1, max(map(len, kept)) + 1)
        counts = torch.tensor([len(paragraph) for paragraph in paragraphs])[:, None]
        sentences = Sentences.stack([sentence for paragraph in kept for sentence in paragraph], max_words)
        return cls(sentences, mask=positions <= counts, stops=(positions == counts).float())
