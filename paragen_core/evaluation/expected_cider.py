"""A text's mean CIDEr against many references, quick enough to search over texts."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from paragen_core.evaluation.language import ngrams
from paragen_core.evaluation.meteor import Array

Ngram = tuple[str, ...]
_SIGMA = 6.0


def count_ngrams(words: Sequence[str]) -> Counter[Ngram]:
    return Counter(ngram for n in range(1, 5) for ngram in ngrams(words, n))


class ExpectedCider:
    """Each reference counts as one image. Texts are lists of words."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        counts = [count_ngrams(reference) for reference in references]
        frequency = Counter(ngram for count in counts for ngram in count)
        self._unseen_weight = math.log(len(references))
        self._weights = {ngram: self._unseen_weight - math.log(seen) for ngram, seen in frequency.items()}
        self._lengths = np.arange(max(map(len, references)) + 1)
        # CIDEr is ten times the mean over four n-gram lengths, and the papers scale it by 100.
        self._scale = 250 / len(references)
        self._holders: dict[Ngram, list[tuple[int, int, float]]] = defaultdict(list)
        for index, count in enumerate(counts):
            norms = self._norms(count)
            for ngram, times in count.items():
                share = times * self._weights[ngram] ** 2 / norms[len(ngram) - 1]
                self._holders[ngram].append((len(references[index]), times, share))
        self._gains: dict[tuple[Ngram, int], Array] = {}

    def _norms(self, count: Counter[Ngram]) -> list[float]:
        squares = [0.0] * 4
        for ngram, times in count.items():
            squares[len(ngram) - 1] += (times * self._weights.get(ngram, self._unseen_weight)) ** 2
        return [math.sqrt(square) or 1.0 for square in squares]

    def _gain(self, ngram: Ngram, times: int) -> Array:
        """What this n-gram adds to the overlap with the references, by their length."""
        if (ngram, times) not in self._gains:
            gain = self._gains[ngram, times] = np.zeros(len(self._lengths))
            for length, held, share in self._holders[ngram]:
                gain[length] += min(times, held) * share
        return self._gains[ngram, times]

    def __call__(self, words: Sequence[str]) -> tuple[float, float]:
        """CIDEr, and CIDEr without its length penalty."""
        count = count_ngrams(words)
        norms = self._norms(count)
        known = [ngram for ngram in count if ngram in self._holders]
        if not known:
            return 0.0, 0.0
        scales = np.array([self._scale / norms[len(ngram) - 1] for ngram in known])
        overlap = scales @ np.array([self._gain(ngram, count[ngram]) for ngram in known])
        penalty = np.exp(-((self._lengths - len(words)) ** 2) / (2 * _SIGMA**2))
        return float(overlap @ penalty), float(overlap.sum())
