"""All that is reported about one system's paragraphs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paragen_core.evaluation.agreement import AGREEMENT_NAMES, Agreement
from paragen_core.evaluation.coverage import Coverage
from paragen_core.evaluation.facts import fact_scores, fact_verdicts
from paragen_core.evaluation.fidelity import fidelity
from paragen_core.evaluation.language import language_statistics, ngrams, repeats_and_sizes
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.objects import ObjectLabels
from paragen_core.evaluation.readability import READABILITY_NAMES, readability_scores, sentence_faults
from paragen_core.evaluation.results import Figures
from paragen_core.evaluation.scorer import SCORE_NAMES, Score, Scorer, percentage
from paragen_core.evaluation.style import PARTS_OF_SPEECH
from paragen_core.evaluation.tokenizer import tokenize
from paragen_core.evaluation.verdicts import Judging, Verdict, distinct_claims
from paragen_core.files import value_digest
from paragen_core.text.english import is_english

_ALWAYS_REPORTED = (*SCORE_NAMES, "fidelity", "supported", "coverage", *AGREEMENT_NAMES, *READABILITY_NAMES)
_ENGLISH_ONLY = frozenset(
    ("meteor", *AGREEMENT_NAMES, *PARTS_OF_SPEECH, *set(READABILITY_NAMES) - {"restating_sentences"})
)


def in_english(references: Iterable[Sequence[str]]) -> bool:
    return is_english(text for one_image in references for text in one_image)


@dataclass(frozen=True)
class Assessment:
    figures: Figures
    """Scores and language statistics. An undefined score is None."""
    scores: dict[str, Score]
    verdicts: list[list[Verdict]] | None


class Assessor:
    """Holds all that is known about some images, and assesses any system's paragraphs about them."""

    def __init__(
        self,
        references: Sequence[Sequence[str]],
        meteor: Meteor,
        *,
        judge: Judging | None = None,
        objects: ObjectLabels | None = None,
        facts: Sequence[Sequence[str]] = (),
        evidence: Sequence[str] = (),
    ) -> None:
        """`evidence` has digests of what the judge and the labels follow from."""
        self.identity = value_digest([references, facts, evidence])
        self._references, self._objects, self._facts = references, objects, facts
        self._judge = partial(fact_verdicts, truths=facts) if facts else judge
        self._undefined = frozenset[str]() if in_english(references) else _ENGLISH_ONLY
        self._scorer = Scorer(references, meteor)
        self._coverage, self._agreement = Coverage(references), Agreement(references)

    def __call__(self, texts: Sequence[str]) -> Assessment:
        tokenized = tokenize(texts)
        verdicts = self._judge(texts) if self._judge else None
        scores = self._truth(texts, verdicts) | self._scorer.score(
            tokenized, set(SCORE_NAMES) - self._undefined
        )
        repeats = repeats_and_sizes(ngrams(text.split(), 4) for text in tokenized)
        scores["repeated_4grams"] = percentage(*np.array(repeats).T)
        figures: Figures = dict.fromkeys(_ALWAYS_REPORTED)
        figures |= {name: score.total for name, score in scores.items()}
        figures |= language_statistics(texts, tokenized)
        if self._facts:
            figures |= fact_scores(texts, self._facts)
        defined = {name: score for name, score in scores.items() if name not in self._undefined}
        return Assessment(figures | dict.fromkeys(self._undefined), defined, verdicts)

    def of_references(self) -> Figures:
        """What can be said of the references without comparing them with themselves."""
        texts = [text for one_image in self._references for text in one_image]
        tokenized = [text for one_image in self._scorer.references for text in one_image]
        first = [one_image[0] for one_image in self._references]
        scores = readability_scores(list(map(sentence_faults, texts)))
        scores |= _supported(self._judge(first) if self._judge else [])
        scores |= self._objects.scores(first) if self._objects else {}
        figures = {name: score.total for name, score in scores.items()} | language_statistics(
            texts, tokenized
        )
        return {name: None if name in self._undefined else value for name, value in figures.items()}

    def _truth(self, texts: Sequence[str], verdicts: Sequence[Sequence[Verdict]] | None) -> dict[str, Score]:
        faults = [[found - self._undefined for found in sentence_faults(text)] for text in texts]
        scores = _supported(verdicts or []) | self._agreement.scores(texts) | readability_scores(faults)
        scores |= self._objects.scores(texts) if self._objects else {}
        if coverage := self._coverage.score(texts):
            scores["coverage"] = coverage
            scores["fidelity"] = fidelity(coverage, self._references, verdicts, faults)
        return scores


def _supported(verdicts: Sequence[Sequence[Verdict]]) -> dict[str, Score]:
    claims = [distinct_claims(paragraph) for paragraph in verdicts]
    if not any(claims):
        return {}
    return {"supported": percentage([sum(c.values()) for c in claims], list(map(len, claims)))}
