"""Plain decoding: one candidate for each sentence, which is kept if it reads well."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from paragen_core.batching import batched
from paragen_core.families.pretrained.config.decoding import DecodingConfig
from paragen_core.families.pretrained.drafting import Candidate, Choose, Drafter
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.tuning import Tuning
from paragen_core.features.subjects import Subject

_MOST_IMAGES, _MOST_BYTES, _USUAL_TOKENS = 64, 2**30, 256


@dataclass(frozen=True)
class PlainWriter:
    model: LanguageModel
    tuning: Tuning
    decoding: DecodingConfig

    def write(self, subjects: Iterable[Subject]) -> Iterator[str]:
        target = self.decoding.target_words
        drafter = Drafter(
            self.model,
            self.decoding,
            self.tuning.favoured_words if target == "auto" else target,
            self._temperatures(),
        )
        an_image = self.model.bytes_a_token * (len(self.model.chat.opening) + _USUAL_TOKENS)
        for batch in batched(subjects, min(_MOST_IMAGES, max(1, _MOST_BYTES // an_image))):
            prompts = [self.tuning.prompt(subject.stars) for subject in batch]
            yield from drafter.paragraphs(batch, prompts, self._chooser(batch))

    def _temperatures(self) -> list[float]:
        return [self.decoding.temperature]

    def _chooser(self, subjects: Sequence[Subject]) -> Choose:
        return lambda groups: [next(filter(_is_new, group), None) for group in groups]


def _is_new(candidate: Candidate) -> bool:
    return candidate.is_whole and candidate.text not in candidate.draft.sentences
