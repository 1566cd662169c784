"""Training examples, batch by batch. Features stay on disk until a batch needs them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import torch

from paragen_core.data.prepared import Text
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.encoder.regions import overlaps
from paragen_core.families.recurrent.equations.inputs import Ids, Images, Paragraphs
from paragen_core.families.recurrent.training.borrowing import BorrowedImages
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Seed, Subject
from paragen_core.text.sentences import split_sentences
from paragen_core.text.vocabulary import END, Vocabulary
from paragen_core.training.examples import Batch

_FEWEST_IN_A_PART = 3000


def token_counts(sentences: Iterable[Sequence[int]], vocabulary_size: int) -> torch.Tensor:
    tokens = [token for sentence in sentences for token in (*sentence, END)]
    return torch.bincount(torch.tensor(tokens), minlength=vocabulary_size)


@dataclass(frozen=True, slots=True)
class Example:
    digest: str
    """Empty for a paragraph whose image is missing."""
    stars: int | None
    paragraph: Sequence[Ids]
    region: int | None = None
    """The one region that a phrase is about."""


def paired(texts: Iterable[Text], vocabulary: Vocabulary, features: FeatureStore) -> list[Example]:
    """A phrase goes with the region that overlaps its box most. Other regions get an empty text."""
    examples = []
    for text in texts:
        region = None
        if text.box is not None:
            region = int(overlaps(features[text.digest]["boxes"], torch.tensor([text.box])).argmax())
        paragraph = [vocabulary.encode(sentence) for sentence in split_sentences(text.text)]
        examples.append(Example(text.digest, text.stars, paragraph, region))
    described = {(e.digest, e.region) for e in examples if e.region is not None}
    for digest in sorted({digest for digest, _ in described}):
        regions = range(len(features[digest]["boxes"]))
        examples += [Example(digest, None, [], r) for r in regions if (digest, r) not in described]
    return examples


@dataclass(frozen=True)
class ParagraphExamples:
    examples: Sequence[Example]
    features: FeatureStore
    config: TrainConfig

    @cached_property
    def _borrowed(self) -> BorrowedImages:
        """Examples that lack an image must come last."""
        texts = [list(chain.from_iterable(example.paragraph)) for example in self.examples]
        return BorrowedImages(texts, [e.digest for e in self.examples if e.digest], self.features)

    def __len__(self) -> int:
        return len(self.examples)

    def batch(
        self, indices: Sequence[int], device: torch.device, epoch: int = 0
    ) -> tuple[Images, Paragraphs, Sequence[int]]:
        config, chosen = self.config, [self.examples[index] for index in indices]
        subjects = [self._subject(index, (config.seed, epoch, index)) for index in indices]
        paragraphs = Paragraphs.stack([e.paragraph for e in chosen], config.max_sentences, config.max_words)
        return Images.stack(subjects, device), paragraphs, indices

    def _subject(self, index: int, seed: Seed) -> Subject:
        example = self.examples[index]
        regions = self.features[example.digest] if example.digest else self._borrowed.regions(index, seed)
        if (only := example.region) is not None:
            regions = {name: tensor[only, None] for name, tensor in regions.items()}
        return Subject(regions, example.stars, seed)

    def sentences(self) -> Iterator[Sequence[int]]:
        return (sentence for example in self.examples for sentence in example.paragraph)

    def percent_cut(self) -> float:
        """How much of the text, in words, the length limits take away."""
        sentences, words = self.config.max_sentences, self.config.max_words
        kept = sum(len(s[:words]) for example in self.examples for s in example.paragraph[:sentences])
        return 100 - 100 * kept / sum(map(len, self.sentences()))


@dataclass(frozen=True)
class EpochParts:
    """Epochs take turns at the examples: of n parts, each takes every nth."""

    whole: ParagraphExamples

    @property
    def _parts(self) -> int:
        return max(1, min(self.whole.config.epoch_parts, len(self.whole) // _FEWEST_IN_A_PART))

    def __len__(self) -> int:
        return math.ceil(len(self.whole) / self._parts)

    def batch(self, indices: Sequence[int], device: torch.device, epoch: int) -> Batch:
        parts = self._parts
        chosen = [(index * parts + (epoch - 1) % parts) % len(self.whole) for index in indices]
        return self.whole.batch(chosen, device, epoch)
