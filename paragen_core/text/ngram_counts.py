"""Counting the n-grams of many texts at once, as numbers in sorted arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from paragen_core.arrays import Array

Ints = NDArray[np.int64]
ORDERS, CIDER_SIGMA = 4, 6.0
_SHIFT = 32


@dataclass(frozen=True)
class Table:
    """Values by sorted key. An absent key has the value zero."""

    keys: Ints
    values: Array

    def __getitem__(self, wanted: Ints) -> Array:
        if not len(self.keys):
            return np.zeros(len(wanted))
        places = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == wanted, self.values[places], 0.0)


@dataclass(frozen=True)
class Counts:
    """How often each text holds each of its n-grams, for one n."""

    text: Ints
    ngram: Ints
    times: Ints


def pair(high: Ints, low: Ints) -> Ints:
    return high << _SHIFT | low


def unpair(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> _SHIFT, keys & (2**_SHIFT - 1)


class NgramIndex:
    """Numbers the n-grams of `texts`, which are lists of words, and counts them in `counts`."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self._words = {word: index for index, word in enumerate(dict.fromkeys(chain.from_iterable(texts)))}
        self._known: list[Table] = []
        self.counts = list(self.count(texts))

    def count(self, texts: Sequence[Sequence[str]]) -> Iterator[Counts]:
        """An n-gram's number comes from those of its beginning and its last word.

        N-grams that the index lacks are numbered after its own, for this call alone.
        """
        flat, known = list(chain.from_iterable(texts)), self._words
        unknown = {word: len(known) + index for index, word in enumerate(sorted(set(flat).difference(known)))}
        words = np.array([known[word] if word in known else unknown[word] for word in flat], np.int64)
        text = np.arange(len(texts)).repeat([len(one) for one in texts])
        starts, ngram = np.arange(len(words)), np.zeros_like(words)
        for order in range(ORDERS):
            fits = np.append(text, [-1] * order)[starts + order] == text[starts]
            starts = starts[fits]
            keys, which = np.unique(pair(ngram[fits], words[starts + order]), return_inverse=True)
            if len(self._known) == order:
                self._known.append(Table(keys, np.arange(1.0, len(keys) + 1)))
            numbers = self._known[order][keys].astype(np.int64)
            ngram = np.where(numbers > 0, numbers, len(self._known[order].keys) + 1 + np.arange(len(keys)))[
                which
            ]
            pairs, times = np.unique(pair(text[starts], ngram), return_counts=True)
            yield Counts(*unpair(pairs), times)
