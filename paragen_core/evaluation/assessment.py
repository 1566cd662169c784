"""All that is reported about one system's paragraphs."""

from collections.abc import Sequence
from dataclasses import dataclass

from paragen_core.evaluation.facts import fact_scores
from paragen_core.evaluation.language import language_statistics
from paragen_core.evaluation.scorer import SCORE_NAMES, Score, Scorer
from paragen_core.evaluation.tokenizer import tokenize


@dataclass(frozen=True)
class Assessment:
    figures: dict[str, float | None]
    """Scores and language statistics. An undefined score is None."""
    scores: dict[str, Score]


def assess(texts: Sequence[str], scorer: Scorer, facts: Sequence[Sequence[str]] = ()) -> Assessment:
    tokenized = tokenize(texts)
    scores = scorer.score(tokenized)
    figures = {name: scores[name].total if name in scores else None for name in SCORE_NAMES}
    figures.update(language_statistics(texts, tokenized))
    if facts:
        figures.update(fact_scores(texts, facts))
    return Assessment(figures, scores)
