"""Whether one system really scores above another: a paired bootstrap over the images, and a t over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import fmean, pvariance
from typing import Self

import pandas as pd
from scipy.special import stdtrit

from paragen_core.evaluation.bootstrap import interval
from paragen_core.evaluation.results import Figures, selection_score


def mean_figures(seeds: Sequence[Figures]) -> Figures:
    defined = {name: [v for seed in seeds if (v := seed.get(name)) is not None] for name in seeds[0]}
    return {name: fmean(values) if values else None for name, values in defined.items()}


@dataclass(frozen=True)
class Scored:
    """A system on the validation images."""

    figures: Figures
    resamples: pd.DataFrame
    seeds: Sequence[Figures] = ()
    """Of a mean, what it is the mean of."""

    @classmethod
    def mean(cls, seeds: Sequence["Scored"]) -> Self:
        figures, tables = [seed.figures for seed in seeds], [seed.resamples for seed in seeds]
        resamples = pd.concat(tables).groupby(level=0).mean() if len(seeds) > 1 else tables[0]
        return cls(mean_figures(figures), resamples, figures)

    def without(self, names: Sequence[str]) -> Self:
        figures = {name: value for name, value in self.figures.items() if name not in names}
        return type(self)(figures, self.resamples.drop(columns=list(names), errors="ignore"), self.seeds)

    def by_seed(self, names: Sequence[str]) -> list[float]:
        return [selection_score(figures, names) for figures in self.seeds or [self.figures]]

    def resampled(self, names: Sequence[str]) -> "pd.Series[float]":
        """The mean of the named scores on each resample."""
        return self.resamples[names[0]] if len(names) == 1 else self.resamples[list(names)].mean(axis=1)


@dataclass(frozen=True)
class Lead:
    size: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.size:+.2f} (95% interval {self.low:+.2f} to {self.high:+.2f})"


def lead(first: Scored, second: Scored, names: Sequence[str]) -> Lead:
    """How far `first` is ahead on the mean of those of the named scores that both have."""
    names = [name for name in names if name in first.resamples and name in second.resamples]
    if not names:
        return Lead(0.0, 0.0, 0.0)
    size = selection_score(first.figures, names) - selection_score(second.figures, names)
    low, high = interval(first.resampled(names) - second.resampled(names))
    if luck := _luck_of_seeds(first.by_seed(names), second.by_seed(names)):
        low, high = size - hypot(size - low, luck), size + hypot(high - size, luck)
    return Lead(size, low, high)


def _luck_of_seeds(*groups: Sequence[float]) -> float:
    """Half of Student's 95% interval for the difference of two means. Single seeds show none."""
    if not (freedom := sum(len(group) - 1 for group in groups)):
        return 0.0
    pooled = sum(len(group) * pvariance(group) for group in groups) / freedom
    return float(stdtrit(freedom, 0.975)) * sqrt(pooled * sum(1 / len(group) for group in groups))


def length_free(names: Sequence[str]) -> list[str]:
    return ["cider_no_length" if name == "cider" else name for name in names]
