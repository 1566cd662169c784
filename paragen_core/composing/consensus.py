"""Minimum Bayes risk, by sentences: the paragraph with the best expected CIDEr against likely references.

CIDEr is a sum over n-grams, so all references fold into one gain for each n-gram, and every
candidate is judged at once. N-grams across two sentences count as ones that no reference has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paragen_core.arrays import Array
from paragen_core.text.ngram_counts import CIDER_SIGMA, ORDERS, Counts, Ints, NgramIndex

_REPEATS = 3
"""More uses of an n-gram than these earn nothing."""
_RAREST = 1e-3
"""CIDEr finds its weights on the scored split, where nothing is rarer than about one text in a thousand."""
_REPEAT_COST = 0.03
"""The share of its score that a paragraph loses with each repeated 4-gram."""
_FAULT_COST = 0.1
"""About what one sentence adds, so a fault is taken only where nothing else comes close."""
_PASSES = 2


def _merged(counts: Sequence[Counts]) -> Counts:
    """All orders together, text after text. An n-gram's order is its number modulo ORDERS."""
    text = np.concatenate([some.text for some in counts])
    ngram = np.concatenate([some.ngram * ORDERS + order for order, some in enumerate(counts)])
    by_text = text.argsort(kind="stable")
    return Counts(text[by_text], ngram[by_text], np.concatenate([some.times for some in counts])[by_text])


class Consensus:
    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._index = NgramIndex(references)
        self._counts = counts = _merged(self._index.counts)
        self._starts = counts.text.searchsorted(np.arange(len(references) + 1))
        # The last weight serves every n-gram that no reference has.
        frequency = np.append(np.bincount(counts.ngram), 0) / len(references)
        self._weights = -np.log((frequency + _RAREST) / (1 + 2 * _RAREST))
        values, groups = (
            counts.times * self._weights[counts.ngram],
            counts.text * ORDERS + counts.ngram % ORDERS,
        )
        self._shares = values / np.sqrt(np.bincount(groups, values**2))[groups]

    def choose(
        self,
        candidates: Sequence[Sequence[str]],
        references: Ints,
        odds: Array,
        length: int,
        most: int,
        faults: NDArray[np.bool_] | None = None,
    ) -> list[int]:
        """At most `most` candidates, of about `length` words in all. `odds` weighs the `references`.

        `faults` marks pairs of candidates that go badly together, and on its diagonal single bad ones.
        """
        search = self._search(candidates, references, odds)

        def scores_with(others: list[int]) -> Array:
            count = 0 if faults is None else faults[others].sum(axis=0) + faults.diagonal()
            return search.scores_with(others) - _FAULT_COST * count

        sizes = np.array([len(candidate) for candidate in candidates])
        chosen: list[int] = []
        while not chosen or (
            sizes[chosen].sum() < length - CIDER_SIGMA and len(chosen) < min(most, len(sizes))
        ):
            chosen.append(int(scores_with(chosen).argmax()))
        for _ in range(_PASSES):
            for place in range(len(chosen)):
                others = chosen[:place] + chosen[place + 1 :]
                # References spread around the length too, which widens CIDEr's bell.
                misfit = (sizes[others].sum() + sizes - length) ** 2 / (2 * (1.5 * CIDER_SIGMA) ** 2)
                chosen[place] = int((scores_with(others) - misfit).argmax())
        return chosen

    def _search(self, candidates: Sequence[Sequence[str]], references: Ints, odds: Array) -> "_Search":
        mine = _merged(list(self._index.count(candidates)))
        ngrams, local = np.unique(mine.ngram, return_inverse=True)
        sizes = np.diff(self._starts)[references]
        rows = np.arange(sizes.sum()) + (self._starts[references] - sizes.cumsum() + sizes).repeat(sizes)
        place_of = np.full(max(len(self._weights), int(ngrams[-1]) + 1), len(ngrams), np.int32)
        place_of[ngrams] = np.arange(len(ngrams))
        places, worth = place_of[self._counts.ngram[rows]], self._shares[rows] * odds.repeat(sizes)
        times = self._counts.times[rows]
        gains = [
            np.bincount(places, worth * np.minimum(times, n), len(ngrams) + 1)[:-1]
            for n in range(_REPEATS + 1)
        ]
        weights = self._weights[ngrams.clip(max=len(self._weights) - 1)]
        joint = np.arange(ORDERS) * self._weights[-1] ** 2
        return _Search(
            Counts(mine.text, local, mine.times),
            ngrams % ORDERS,
            weights**2,
            gains * weights,
            joint,
            len(candidates),
        )


@dataclass(frozen=True)
class _Search:
    counts: Counts  # of the candidates, with n-grams numbered from zero
    order: Ints  # [n-grams]
    squared_weights: Array  # [n-grams]
    gains: Array  # [uses, n-grams]: the overlap from using an n-gram so often
    joint: Array  # [orders]: what two sentences' meeting adds to the squared norm
    candidates: int

    def scores_with(self, chosen: Sequence[int]) -> Array:
        """The logarithm of the score of `chosen` and each other candidate."""
        text, ngram, times = self.counts.text, self.counts.ngram, self.counts.times
        taken = np.zeros(self.candidates, bool)
        taken[list(chosen)] = True
        held = np.bincount(ngram[taken[text]], times[taken[text]], len(self.order)).astype(int)
        before, after, groups = held[ngram], held[ngram] + times, text * ORDERS + self.order[ngram]

        def total(now: Array, added: Array) -> Array:
            sums = np.bincount(groups, added, self.candidates * ORDERS).reshape(-1, ORDERS)
            return np.add(sums, np.bincount(self.order, now, ORDERS), dtype=float)

        overlap = total(
            self.gains[held.clip(max=_REPEATS), np.arange(len(held))],
            self.gains[after.clip(max=_REPEATS), ngram] - self.gains[before.clip(max=_REPEATS), ngram],
        )
        squares = total(self.squared_weights * held**2, self.squared_weights[ngram] * (after**2 - before**2))
        scores = (overlap / np.sqrt(squares + self.joint * len(chosen) + 1e-12)).sum(axis=1)
        repeats = np.bincount(
            text, np.minimum(times, after - 1) * (self.order[ngram] == ORDERS - 1), self.candidates
        )
        worths: Array = np.where(taken, -np.inf, np.log(scores + 1e-12) - _REPEAT_COST * repeats)
        return worths
