"""The writer of a model folder: candidates for each sentence, checked against the image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from paragen_core.families.base import Inputs, Writer
from paragen_core.families.pretrained.checking import Checker
from paragen_core.families.pretrained.choosing import choose
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafting import Choose
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.plain_writer import PlainWriter
from paragen_core.families.pretrained.tuning import Tuning, base_of
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.subjects import Subject


@dataclass(frozen=True)
class CheckedWriter(PlainWriter, Writer):
    decoding: ChoosingConfig
    weights: dict[str, Tensor]
    checking_model: LanguageModel | None
    """What checks the sentences, if anything does."""

    @classmethod
    def from_stages(cls, config: Any, inputs: Inputs) -> Self:
        return cls.of(*Tuning.load(inputs.weights), config.decoding, inputs.encoder)

    @classmethod
    def load(cls, folder: Path, decoding: Mapping[str, Any], encoder: EncoderSpec | None) -> Self:
        return cls.of(*Tuning.load(folder), ChoosingConfig.model_validate(decoding), encoder)

    @classmethod
    def untrained(cls, train: Any, generate: Any, encoder: EncoderSpec) -> Self:
        return cls.of(Tuning(model=train.model), {}, generate.decoding, encoder)

    @classmethod
    def of(
        cls, tuning: Tuning, weights: dict[str, Tensor], config: ChoosingConfig, encoder: EncoderSpec | None
    ) -> Self:
        base = base_of(encoder)
        model, checking_model = LanguageModel(base), None
        if tuning.trained:
            model.take_in(tuning.model.adapter, weights)
        if config.checked and tuning.english and not tuning.model.stars:
            checking_model = (LanguageModel(base) if tuning.trained else model).to(base.device)
        return cls(model.to(base.device), tuning, config, weights, checking_model)

    def save(self, folder: Path) -> dict[str, Any]:
        self.tuning.save(folder, self.weights)
        return self.decoding.model_dump()

    def at_temperature(self, temperature: float) -> Self:
        return replace(self, decoding=self.decoding.model_copy(update={"temperature": temperature}))

    @property
    def reads_stars(self) -> bool:
        return self.tuning.model.stars

    @property
    def varies(self) -> bool:
        return self.decoding.temperature > 0

    def _temperatures(self) -> list[float]:
        config = self.decoding
        return [
            config.temperature,
            *[max(config.temperature, config.candidate_temperature)] * (config.candidates - 1),
        ]

    def _chooser(self, subjects: Sequence[Subject]) -> Choose:
        checker = Checker(self.checking_model, subjects) if self.checking_model else None
        return partial(choose, english=self.tuning.english, checker=checker, least=self.decoding.least_belief)
