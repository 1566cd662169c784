"""The writer of a model folder: candidates for each sentence, checked against the image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from paragen_core.composing.expectations import Expectations
from paragen_core.families.base import Inputs, Writer
from paragen_core.families.pretrained.calibration import DEFAULT, Calibration, calibration_of
from paragen_core.families.pretrained.checking import Checker
from paragen_core.families.pretrained.choosing import choose
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.context import Context
from paragen_core.families.pretrained.contrast import ContrastedContext
from paragen_core.families.pretrained.drafting import Choose, Drafter
from paragen_core.families.pretrained.expecting import Expected
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.plain_writer import PlainWriter
from paragen_core.families.pretrained.tuning import Tuning, base_of
from paragen_core.features.cpu import prepack
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.subjects import Subject
from paragen_core.text.joining import flowing

_UNNAMED = {
    "rating_contrast": 0,
    "colours_once": False,
    "unpadded": False,
    "exploring": 0,
    "caution": 0,
    "most_doubt": 1,
    "sensible": False,
    "flowing": False,
    "calibrated": False,
}
"""How model folders of formats 3 to 7 decode, where they name no value."""
_GATHERING = 0.3
"""A pass of the checking model costs nearly as much for one question as for several."""


@dataclass(frozen=True)
class CheckedWriter(PlainWriter, Writer):
    decoding: ChoosingConfig
    weights: dict[str, Tensor]
    checking_model: LanguageModel | None
    """What checks the sentences, if anything does."""
    calibration: Calibration
    expectations: Expectations | None

    @classmethod
    def from_stages(cls, config: Any, inputs: Inputs) -> Self:
        return cls._stored(inputs.weights, config.decoding, inputs.encoder)

    @classmethod
    def load(cls, folder: Path, decoding: Mapping[str, Any], encoder: EncoderSpec | None) -> Self:
        return cls._stored(folder, ChoosingConfig.model_validate({**_UNNAMED, **decoding}), encoder)

    @classmethod
    def untrained(cls, train: Any, generate: Any, encoder: EncoderSpec) -> Self:
        return cls.assembled(Tuning(model=train.model), {}, None, generate.decoding, encoder)

    @classmethod
    def _stored(cls, folder: Path, config: ChoosingConfig, encoder: EncoderSpec | None) -> Self:
        return cls.assembled(*Tuning.load(folder), Expectations.load(folder), config, encoder)

    @classmethod
    def assembled(
        cls,
        tuning: Tuning,
        weights: dict[str, Tensor],
        expectations: Expectations | None,
        config: ChoosingConfig,
        encoder: EncoderSpec | None,
    ) -> Self:
        base = base_of(encoder)
        model, checking_model = LanguageModel(base), None
        if tuning.trained:
            model.take_in(tuning.model, weights)
        if config.checked and tuning.english and not tuning.model.stars:
            checking_model = LanguageModel(base) if tuning.trained else model
        for network in {model, checking_model or model}:
            prepack(network.to(base.device))
        calibration = calibration_of(base.settings) if config.calibrated else DEFAULT
        return cls(model, tuning, config, weights, checking_model, calibration, expectations)

    def save(self, folder: Path) -> dict[str, Any]:
        self.tuning.save(folder, self.weights)
        if self.expectations:
            self.expectations.save(folder)
        return self.decoding.model_dump()

    def at_temperature(self, temperature: float) -> Self:
        return replace(self, decoding=self.decoding.model_copy(update={"temperature": temperature}))

    @property
    def reads_stars(self) -> bool:
        return self.tuning.model.stars

    @property
    def varies(self) -> bool:
        return self.decoding.temperature > 0

    @property
    def _contrasts(self) -> bool:
        return self.reads_stars and self.decoding.rating_contrast > 0

    @property
    def _readings(self) -> int:
        return 1 + self._contrasts

    def _drafter(self) -> Drafter:
        config = self.decoding
        drawn = [max(config.temperature, config.candidate_temperature)] * (config.candidates - 1)
        return replace(
            super()._drafter(),
            temperatures=[config.temperature, *drawn],
            expect=self._expected,
            guidance=config.guidance,
            arrange=flowing if config.flowing and self.tuning.english else list,
            gathering=_GATHERING if self.checking_model else 0,
        )

    def _expected(self, picture: Tensor) -> Expected | None:
        chat, trust = self.model.chat, self.tuning.trust
        return Expected.of(picture, self.expectations, chat, trust) if self.expectations else None

    def _context(self, subjects: Sequence[Subject]) -> Context:
        if not self._contrasts:
            return super()._context(subjects)
        opposites = (self.tuning.prompt(6 - (s.stars or self.tuning.usual_stars)) for s in subjects)
        questions = list(map(self.model.chat.question, opposites))
        return ContrastedContext(self.model, questions, self.decoding.rating_contrast)

    def _chooser(self, subjects: Sequence[Subject]) -> Choose:
        checker = Checker(self.checking_model, subjects, self.calibration) if self.checking_model else None
        return partial(choose, english=self.tuning.english, checker=checker, config=self.decoding)
