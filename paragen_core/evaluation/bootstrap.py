"""How much a score would move on other images."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from paragen_core.arrays import Array
from paragen_core.evaluation.scorer import Score

_RESAMPLES_AT_ONCE = 250


def _weights(images: int, resamples: int, seed: int) -> Iterator[Array]:
    rng = np.random.default_rng(seed)
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        size = min(_RESAMPLES_AT_ONCE, resamples - done)
        yield rng.multinomial(images, np.full(images, 1 / images), size).astype(np.float64)


def resample(scores: Mapping[str, Score], resamples: int, seed: int) -> pd.DataFrame:
    """Each score on each resample of the images. CIDEr's word weights stay those of the whole split.

    One seed gives every system the same resamples, so the difference of two tables is a paired test.
    """
    images = len(next(iter(scores.values())).per_image)
    parts = [
        pd.DataFrame({name: score.reweighted(weights) for name, score in scores.items()})
        for weights in _weights(images, resamples, seed)
    ]
    return pd.concat(parts, ignore_index=True)


def interval(values: "pd.Series[float]") -> list[float]:
    """The middle 95%."""
    return [float(bound) for bound in np.percentile(values, [2.5, 97.5])]


def intervals(resamples: pd.DataFrame) -> dict[str, list[float]]:
    return {name: interval(resamples[name]) for name in resamples.columns}
