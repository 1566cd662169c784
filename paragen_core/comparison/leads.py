"""Whether one system really scores above another, by a paired bootstrap over the images."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import pandas as pd

from paragen_core.evaluation.bootstrap import interval
from paragen_core.evaluation.results import Figures, selection_score


@dataclass(frozen=True)
class Scored:
    """A system on the validation images."""

    figures: Figures
    resamples: pd.DataFrame

    @classmethod
    def mean(cls, seeds: Sequence["Scored"]) -> Self:
        defined = {
            name: [v for s in seeds if (v := s.figures.get(name)) is not None] for name in seeds[0].figures
        }
        figures: Figures = {name: fmean(values) if values else None for name, values in defined.items()}
        return cls(figures, pd.concat([seed.resamples for seed in seeds]).groupby(level=0).mean())

    def without(self, names: Sequence[str]) -> Self:
        figures = {name: value for name, value in self.figures.items() if name not in names}
        return type(self)(figures, self.resamples.drop(columns=list(names), errors="ignore"))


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
    differences = (first.resamples[names] - second.resamples[names]).mean(axis=1)
    return Lead(
        selection_score(first.figures, names) - selection_score(second.figures, names), *interval(differences)
    )


def length_free(names: Sequence[str]) -> list[str]:
    return ["cider_no_length" if name == "cider" else name for name in names]
