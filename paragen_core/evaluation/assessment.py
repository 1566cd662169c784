"""All that is reported about one system's paragraphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paragen_core.evaluation.facts import fact_scores
from paragen_core.evaluation.language import language_statistics, ngrams, repeats_and_sizes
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
    scores["repeated_4grams"] = _repetition(tokenized)
    if facts:
        figures.update(fact_scores(texts, facts))
    return Assessment(figures, scores)


def _repetition(tokenized: Sequence[str]) -> Score:
    repeats, sizes = np.array(repeats_and_sizes(ngrams(text.split(), 4) for text in tokenized), float).T
    return Score(
        total=100 * repeats.sum() / max(1, sizes.sum()),
        per_image=100 * repeats / sizes.clip(1),
        reweighted=lambda weights: 100 * (weights @ repeats) / (weights @ sizes).clip(1),
    )
