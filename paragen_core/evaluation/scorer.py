"""The papers' scores, from pycocoevalcap, scaled by 100."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from pycocoevalcap.bleu.bleu_scorer import BleuScorer
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from paragen_core.arrays import Array
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.tokenizer import tokenize

BLEU_NAMES = ("bleu_1", "bleu_2", "bleu_3", "bleu_4")
SCORE_NAMES = (*BLEU_NAMES, "meteor", "rouge_l", "cider", "cider_no_length")
_CIDER_SIGMAS = {"cider": 6.0, "cider_no_length": 1e9}


@dataclass(frozen=True)
class Score:
    total: float
    per_image: Array
    reweighted: Callable[[Array], Array]
    """The totals when image j counts weights[i, j] times, for each i."""


def _mean_score(per_image: Array) -> Score:
    per_image = 100 * np.asarray(per_image)
    return Score(
        float(per_image.mean()), per_image, lambda weights: weights @ per_image / weights.sum(axis=1)
    )


def percentage(parts: ArrayLike, wholes: ArrayLike) -> Score:
    """The images' parts together, as a share of their wholes together."""
    part, whole = np.asarray(parts, float), np.asarray(wholes, float)
    total = 100 * float(part.sum()) / max(1.0, float(whole.sum()))

    def reweighted(weights: Array) -> Array:
        drawn = weights @ whole
        shares: Array = np.where(drawn > 0, 100 * (weights @ part) / drawn.clip(1e-9), total)
        return shares

    return Score(total, 100 * part / whole.clip(1), reweighted)


class Scorer:
    """Scores predictions against fixed references, which are tokenised once."""

    def __init__(self, references: Sequence[Sequence[str]], meteor: Meteor | None) -> None:
        tokenized = iter(tokenize([text for texts in references for text in texts]))
        self.references = [list(islice(tokenized, len(texts))) for texts in references]
        self._meteor = meteor

    def score(self, tokenized: Sequence[str], names: Collection[str] = SCORE_NAMES) -> dict[str, Score]:
        """CIDEr is left out where it is undefined: its word weights need several images."""
        references = dict(enumerate(self.references))
        predictions = {index: [text] for index, text in enumerate(tokenized)}
        scores = self._bleu(tokenized) if set(BLEU_NAMES) & set(names) else {}
        if "meteor" in names:
            scores["meteor"] = self._meteor_score(tokenized)
        if "rouge_l" in names:
            scores["rouge_l"] = _mean_score(Rouge().compute_score(references, predictions)[1])
        for name, sigma in _CIDER_SIGMAS.items():
            if name in names and len(references) > 1:
                scores[name] = _mean_score(Cider(sigma=sigma).compute_score(references, predictions)[1])
        return scores

    def _bleu(self, tokenized: Sequence[str]) -> dict[str, Score]:
        bleu = BleuScorer(n=4)
        for pair in zip(tokenized, self.references, strict=True):
            bleu += pair
        totals, per_image = bleu.compute_score(option="closest")
        counts = np.array(
            [[c["testlen"], _closest_length(c), *c["correct"], *c["guess"]] for c in bleu.ctest]
        )

        def of_order(n: int) -> Score:
            return Score(
                100 * totals[n - 1], 100 * np.array(per_image[n - 1]), lambda w: _bleu_of(w @ counts, n)
            )

        return {name: of_order(n) for n, name in enumerate(BLEU_NAMES, 1)}

    def _meteor_score(self, tokenized: Sequence[str]) -> Score:
        meteor = self._meteor
        assert meteor is not None
        statistics = meteor.statistics(tokenized, self.references)
        per_image, total = meteor.scores(statistics)
        summable = meteor.summable(statistics)
        return Score(100 * total, 100 * per_image, lambda weights: 100 * meteor.scores(weights @ summable)[0])


def _closest_length(counts: dict[str, list[int]]) -> int:
    return min(counts["reflen"], key=lambda length: (abs(length - counts["guess"][0]), length))


def _bleu_of(counts: Array, n: int) -> Array:
    """BLEU-n of each row of summed counts, with pycocoevalcap's guards against zero."""
    precisions = (counts[:, 2 : 2 + n] + 1e-15) / (counts[:, 6 : 6 + n] + 1e-9)
    brevity = np.exp(np.minimum(0, 1 - (counts[:, 1] + 1e-9) / (counts[:, 0] + 1e-15)))
    bleu: Array = 100 * precisions.prod(axis=1) ** (1 / n) * brevity
    return bleu
