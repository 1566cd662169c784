"""A text's mean CIDEr against many references, quick enough to search over texts."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from paragen_core.evaluation.language import ngrams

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
        self._lengths = np.array([len(reference) for reference in references])
        self._holders: dict[Ngram, list[tuple[int, int, float]]] = defaultdict(list)
        for index, count in enumerate(counts):
            norms = self._norms(count)
            for ngram, times in count.items():
                share = times * self._weights[ngram] ** 2 / norms[len(ngram) - 1]
                self._holders[ngram].append((index, times, share))
        self._gains: dict[tuple[Ngram, int], float] = {}

    def _norms(self, count: Counter[Ngram]) -> list[float]:
        squares = [0.0] * 4
        for ngram, times in count.items():
            squares[len(ngram) - 1] += (times * self._weights.get(ngram, self._unseen_weight)) ** 2
        return [math.sqrt(square) or 1.0 for square in squares]

    def _gain(self, ngram: Ngram, times: int) -> float:
        if (ngram, times) not in self._gains:
            holders = self._holders.get(ngram, ())
            self._gains[ngram, times] = sum(min(times, held) * share for _, held, share in holders)
        return self._gains[ngram, times]

    def without_length(self, words: Sequence[str]) -> float:
        count = count_ngrams(words)
        norms = self._norms(count)
        total = sum(self._gain(ngram, times) / norms[len(ngram) - 1] for ngram, times in count.items())
        return 250 * total / len(self._lengths)

    def with_length(self, words: Sequence[str]) -> float:
        count = count_ngrams(words)
        norms = self._norms(count)
        similarity = np.zeros(len(self._lengths))
        for ngram, times in count.items():
            for index, held, share in self._holders.get(ngram, ()):
                similarity[index] += min(times, held) * share / norms[len(ngram) - 1]
        penalty = np.exp(-((self._lengths - len(words)) ** 2) / (2 * _SIGMA**2))
        return 250 * float(np.mean(similarity * penalty))
