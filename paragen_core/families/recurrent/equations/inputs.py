"""What a model is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from paragen_core.devices import sent
from paragen_core.features.subjects import Seed, Subject
from paragen_core.text.vocabulary import END, PAD, START

Ids = Sequence[int]


@dataclass(frozen=True)
class Images:
    features: Tensor  # [images, regions, feature size]
    boxes: Tensor  # [images, regions, 4]
    mask: Tensor  # [images, regions], true for a real region
    stars: Tensor  # [images], 0 where no rating is given
    seeds: Sequence[Seed]
    latent: Tensor | None = None  # [images, size]: a VAE's z, where it is not to be drawn from the prior

    @classmethod
    def stack(cls, subjects: Sequence[Subject], device: torch.device) -> Self:
        images = [subject.encoded for subject in subjects]
        boxes = pad_sequence([image["boxes"] for image in images], batch_first=True)
        counts = torch.tensor([len(image["boxes"]) for image in images])
        mask = torch.arange(boxes.shape[1]) < counts[:, None]
        # Features reach a GPU as they are stored. For the CPU they are widened in the same copy.
        dtype = images[0]["features"].dtype if device.type == "cuda" else torch.float32
        features = torch.empty(*mask.shape, images[0]["features"].shape[1], dtype=dtype)
        for padded, image in zip(features, images, strict=True):
            padded[: len(image["boxes"])], padded[len(image["boxes"]) :] = image["features"], 0
        stars = torch.tensor([subject.stars or 0 for subject in subjects])
        features, boxes, mask, stars = (sent(tensor, device) for tensor in (features, boxes, mask, stars))
        return cls(features.float(), boxes, mask, stars, [subject.seed for subject in subjects])

    def __len__(self) -> int:
        return len(self.mask)

    def split(self, size: int) -> list["Images"]:
        parts = (slice(start, start + size) for start in range(0, len(self), size))
        return [
            Images(self.features[at], self.boxes[at], self.mask[at], self.stars[at], self.seeds[at])
            for at in parts
        ]

    def repeated(self, times: int) -> "Images":
        """Each image `times` times in a row, each time with another seed."""
        tensors = self.features, self.boxes, self.mask, self.stars
        features, boxes, mask, stars = (tensor.repeat_interleave(times, dim=0) for tensor in tensors)
        return Images(features, boxes, mask, stars, [(*s, n + 1) for s in self.seeds for n in range(times)])

    def with_opposites(self) -> "Images":
        """Each image, and after it the same with the opposite rating."""
        stars = torch.stack([self.stars, 6 - self.stars], dim=1).flatten()
        return replace(self.repeated(2), stars=stars, seeds=[seed for seed in self.seeds for _ in range(2)])

    def largest_region(self) -> Self:
        areas = (self.boxes[:, :, 2:] - self.boxes[:, :, :2]).prod(dim=2).masked_fill(~self.mask, -1)
        at = torch.arange(len(self), device=areas.device)[:, None], areas.argmax(dim=1, keepdim=True)
        return replace(self, features=self.features[at], boxes=self.boxes[at], mask=self.mask[at])

    def normal(self, size: int) -> Tensor:
        rows = [np.random.default_rng([0, *seed]).standard_normal(size, np.float32) for seed in self.seeds]
        return sent(torch.from_numpy(np.stack(rows)), self.features.device)

    def uniform(self, *shape: int) -> Tensor:
        rows = [np.random.default_rng([1, *seed]).random(shape, np.float32) for seed in self.seeds]
        return sent(torch.from_numpy(np.stack(rows)), self.features.device)


@dataclass(frozen=True)
class Sentences:
    """Stays on the CPU, where the lengths decide what is computed."""

    tokens: Tensor  # [sentences, longest + 2]: START, the words, END, then padding
    lengths: Tensor  # [sentences], in words

    @classmethod
    def stack(cls, sentences: Sequence[Ids], max_words: int | None = None) -> Self:
        """A sentence that is cut to `max_words` has no END, since it does not end there."""
        kept = [words[:max_words] for words in sentences]
        width = max(map(len, kept), default=0) + 2
        rows = [
            [START, *words, END if len(words) == len(whole) else PAD] + [PAD] * (width - len(words) - 2)
            for words, whole in zip(kept, sentences, strict=True)
        ]
        lengths = torch.tensor([len(words) for words in kept], dtype=torch.long)
        return cls(torch.tensor(rows, dtype=torch.long).view(-1, width), lengths)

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

    def unstopped(self) -> Self:
        """The same sentences, with no word on whether the paragraphs end there."""
        return replace(self, stops=torch.zeros_like(self.stops))

    def joined(self) -> Sentences:
        """Each paragraph as one sequence, as a flat model reads it. An empty sentence ends it."""
        tokens, lengths = self.sentences.tokens[:, 1:], self.sentences.lengths
        stream = tokens[torch.arange(tokens.shape[1]) <= lengths[:, None]]
        owners = self.mask.nonzero()[:, 0]
        sizes = torch.zeros(len(self.mask), dtype=torch.long).index_add_(0, owners, lengths + 1)
        rows = pad_sequence(list(stream.split(sizes.tolist())), batch_first=True, padding_value=PAD)
        rows = functional.pad(functional.pad(rows, (0, 1), value=PAD), (1, 0), value=START)
        ending = self.stops.any(dim=1) | (sizes == 0)
        rows[ending, sizes[ending] + 1] = END
        return Sentences(rows, sizes - (~ending).long())
