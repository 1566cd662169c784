"""From region features to prose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from paragen_core.composing.expectations import Expectations, sufficiency
from paragen_core.composing.length import favoured_length
from paragen_core.data.prepared import Prepared
from paragen_core.devices import best_device
from paragen_core.families.base import Inputs, Writer
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.composing import compose
from paragen_core.families.recurrent.decoding.concatenation import captions, phrases
from paragen_core.families.recurrent.decoding.decoder import Paragraph, decode
from paragen_core.families.recurrent.decoding.memory import Memory
from paragen_core.families.recurrent.decoding.steering import fit_expectations, steering
from paragen_core.families.recurrent.decoding.template import template
from paragen_core.families.recurrent.equations.flat import FlatModel
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.families.recurrent.storage import load_model, save_model
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Subject
from paragen_core.progress import log
from paragen_core.text.sentences import Sentence, one_line
from paragen_core.text.vocabulary import Vocabulary

BATCH_SIZE = 256


@dataclass(frozen=True)
class RecurrentWriter(Writer):
    model: Generator
    vocabulary: Vocabulary
    decoding: DecodingConfig
    memory: Memory | None = None
    expectations: Expectations | None = None

    @classmethod
    def fitted(
        cls,
        model: Generator,
        vocabulary: Vocabulary,
        decoding: DecodingConfig,
        prepared: Prepared,
        features: FeatureStore,
    ) -> Self:
        """With all that `decoding` takes from the training data."""
        if decoding.target_words == "auto":
            length = favoured_length(text.text for text in prepared.texts("train", ["paragraph", "unpaired"]))
            decoding = decoding.model_copy(update={"target_words": length})
        imagined = decoding.method == "consensus" and decoding.consensus.imagined
        memory = (
            Memory.build(prepared, features, imagined, vocabulary.split) if decoding.uses_memory else None
        )
        expectations = None
        if decoding.steering:
            texts = [text for text in prepared.texts("train") if text.digest]
            # In full, steering from few texts would write "A small white is sitting".
            decoding = decoding.model_copy(update={"steering": decoding.steering * sufficiency(len(texts))})
            expectations = fit_expectations(texts, features, vocabulary)
        return cls(model, vocabulary, decoding, memory, expectations)

    @classmethod
    def from_stages(cls, config: Any, inputs: Inputs) -> Self:
        return cls.fitted(
            *load_model(inputs.weights, best_device()), config.decoding, inputs.prepared, inputs.features
        )

    @classmethod
    def load(cls, folder: Path, decoding: Mapping[str, Any], encoder: EncoderSpec | None) -> Self:
        config = DecodingConfig.model_validate(decoding)
        model, vocabulary = load_model(folder, best_device())
        memory = Memory.load(folder, vocabulary.split) if config.uses_memory else None
        return cls(model, vocabulary, config, memory, Expectations.load(folder))

    def save(self, folder: Path) -> dict[str, Any]:
        save_model(folder, self.model, self.vocabulary)
        if self.expectations:
            self.expectations.save(folder)
        if self.memory:
            self.memory.save(folder)
            log.info(
                f"  {self.decoding.method} decoding puts {len(self.memory.texts):,} training paragraphs into "
                "the model, word for word. Give it only to people who may read them"
            )
        return self.decoding.model_dump()

    def at_temperature(self, temperature: float) -> Self:
        return replace(self, decoding=self.decoding.model_copy(update={"temperature": temperature}))

    @property
    def reads_stars(self) -> bool:
        return self.model.config.stars

    @property
    def varies(self) -> bool:
        draws = self.decoding.temperature > 0 and self.decoding.method not in ("phrases", "template")
        return self.decoding.uses_model and (draws or self.model.config.latent)

    def write(self, subjects: Iterable[Subject]) -> Iterator[str]:
        rating = self.model.stars
        usual = None if rating is None else int(rating.usual)
        # A model that reads no rating gets none, nor does its memory.
        remaining = (
            replace(s.varied(self.decoding.seed), stars=usual and (s.stars or usual)) for s in subjects
        )
        for batch in batched(remaining, BATCH_SIZE):
            if self.decoding.method == "nearest":
                assert self.memory is not None
                yield from (one_line(self.memory.texts[i]) for i in self.memory.nearest(batch, 1)[1][:, 0])
            else:
                yield from map(self.vocabulary.prose, self._sentences(batch))

    def _sentences(self, batch: Sequence[Subject]) -> Sequence[Sequence[Sentence]]:
        model, config = self.model, self.decoding
        if config.method in ("paragraph", "afresh"):
            return self._spelt(decode(model, self._images(batch), config, self._gains(batch)))
        if config.method == "consensus":
            assert self.memory is not None
            return compose(self.memory, batch, self._drawn(batch), config)
        assert isinstance(model, FlatModel)
        if config.method == "captions":
            return self._spelt(captions(model, self._images(batch), config))
        found = phrases(model, self._images(batch), config)
        if config.method == "template":
            return [template(some, self.vocabulary)[: config.max_sentences] for some in found]
        return self._spelt([phrase.words for phrase in some[: config.max_sentences]] for some in found)

    def _drawn(self, batch: Sequence[Subject]) -> Iterator[list[list[Sentence]]]:
        count = self.decoding.consensus.drawn
        for some in batched(batch, max(1, BATCH_SIZE // max(1, count))):
            images, gains = self._images(some).repeated(count), self._gains(some, count)
            drawn = self._spelt(decode(self.model, images, self.decoding, gains) if count else [])
            yield from (drawn[place * count :][:count] for place in range(len(some)))

    def _gains(self, batch: Sequence[Subject], times: int = 1) -> Tensor | None:
        if self.expectations is None:
            return None
        gains = self.decoding.steering * steering(self.expectations, batch, len(self.vocabulary))
        return gains.repeat_interleave(times, dim=0)

    def _images(self, batch: Sequence[Subject]) -> Images:
        return Images.stack(batch, next(self.model.parameters()).device)

    def _spelt(self, paragraphs: Iterable[Paragraph]) -> list[list[Sentence]]:
        return [list(map(self.vocabulary.decode, paragraph)) for paragraph in paragraphs]
