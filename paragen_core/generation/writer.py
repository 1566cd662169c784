"""From region features to prose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from paragen_core.config.decoding import DecodingConfig
from paragen_core.data.prepared import Item, Prepared
from paragen_core.data.text import Sentence, to_prose
from paragen_core.data.vocabulary import Vocabulary
from paragen_core.features.store import FeatureStore
from paragen_core.generation.concatenation import captions, phrases
from paragen_core.generation.decoder import decode
from paragen_core.generation.length import favoured_length
from paragen_core.generation.template import template
from paragen_core.models.flat import FlatModel
from paragen_core.models.generator import Generator
from paragen_core.models.inputs import Images, Subject, seed_of

BATCH_SIZE = 256


def subjects(items: Iterable[Item], features: FeatureStore) -> Iterator[Subject]:
    return (Subject(features[item.digest], item.stars, seed_of(item.digest)) for item in items)


@dataclass(frozen=True)
class Writer:
    model: Generator
    vocabulary: Vocabulary
    decoding: DecodingConfig

    @classmethod
    def fitted(
        cls, model: Generator, vocabulary: Vocabulary, decoding: DecodingConfig, prepared: Prepared
    ) -> Self:
        """With all that `decoding` leaves to the training data."""
        if decoding.target_words == "auto":
            length = favoured_length(text.text for text in prepared.texts("train", ["paragraph", "unpaired"]))
            decoding = decoding.model_copy(update={"target_words": length})
        return cls(model, vocabulary, decoding)

    @property
    def varies(self) -> bool:
        """Whether another seed gives another paragraph."""
        draws = self.decoding.method in ("paragraph", "captions") and self.decoding.temperature > 0
        return draws or self.model.config.latent

    def write(self, subjects: Iterable[Subject]) -> Iterator[str]:
        device = next(self.model.parameters()).device
        remaining = (subject.varied(self.decoding.seed) for subject in subjects)
        while batch := list(islice(remaining, BATCH_SIZE)):
            yield from map(to_prose, self._sentences(Images.stack(batch, device)))

    def _sentences(self, images: Images) -> Sequence[Iterable[Sentence]]:
        model, config, spell = self.model, self.decoding, self.vocabulary.decode
        if config.method == "paragraph":
            return [map(spell, paragraph) for paragraph in decode(model, images, config)]
        assert isinstance(model, FlatModel)
        if config.method == "captions":
            return [map(spell, paragraph) for paragraph in captions(model, images, config)]
        found = phrases(model, images, config)
        if config.method == "template":
            return [template(some, self.vocabulary)[: config.max_sentences] for some in found]
        return [[spell(phrase.words) for phrase in some[: config.max_sentences]] for some in found]
