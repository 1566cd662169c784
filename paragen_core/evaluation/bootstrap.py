"""How much a score would move on other images."""

from collections.abc import Iterator, Mapping

import numpy as np

from paragen_core.evaluation.meteor import Array
from paragen_core.evaluation.scorer import Score

_RESAMPLES_AT_ONCE = 250


def _weights(images: int, resamples: int, seed: int) -> Iterator[Array]:
    rng = np.random.default_rng(seed)
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        size = min(_RESAMPLES_AT_ONCE, resamples - done)
        yield rng.multinomial(images, np.full(images, 1 / images), size).astype(np.float64)


def resampled(score: Score, resamples: int, seed: int) -> Array:
    """The score on each resample of the images. One seed gives the same resamples to every score."""
    return np.concatenate([score.reweighted(w) for w in _weights(len(score.per_image), resamples, seed)])


def interval(values: Array) -> list[float]:
    return [float(bound) for bound in np.percentile(values, [2.5, 97.5])]


def intervals(scores: Mapping[str, Score], resamples: int, seed: int) -> dict[str, list[float]]:
    """95% percentile intervals. CIDEr's word weights stay those of the whole split."""
    return {name: interval(resampled(score, resamples, seed)) for name, score in scores.items()}
