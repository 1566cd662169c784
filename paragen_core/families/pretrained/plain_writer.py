"""Plain decoding: one candidate for each sentence, which is kept if it is whole and new."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from paragen_core.families.pretrained.config.decoding import DecodingConfig
from paragen_core.families.pretrained.context import Context
from paragen_core.families.pretrained.drafting import Choose, Drafter
from paragen_core.families.pretrained.drafts import Candidate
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
        drafter = self._drafter()
        an_image = self._readings * self.model.bytes_a_token * (len(self.model.chat.opening) + _USUAL_TOKENS)
        for batch in batched(subjects, min(_MOST_IMAGES, max(1, _MOST_BYTES // an_image))):
            prompts = [self.tuning.prompt(subject.stars) for subject in batch]
            yield from drafter.paragraphs(batch, prompts, self._context(batch), self._chooser(batch))

    @property
    def _readings(self) -> int:
        """How many times each image is held in memory."""
        return 1

    def _drafter(self) -> Drafter:
        target = self.decoding.target_words
        words = self.tuning.favoured_words if target == "auto" else target
        return Drafter(
            self.model, self.decoding, words, [self.decoding.temperature], prose_only=not self.tuning.trained
        )

    def _context(self, subjects: Sequence[Subject]) -> Context:
        return Context(self.model, len(subjects))

    def _chooser(self, subjects: Sequence[Subject]) -> Choose:
        return lambda groups: [next(filter(_is_new, group), None) for group in groups]


def _is_new(candidate: Candidate) -> bool:
    return candidate.is_whole and candidate.text not in candidate.draft.sentences
