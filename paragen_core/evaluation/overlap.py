"""pycocoevalcap's CIDEr and per-image BLEU, for scoring many new texts against the same references.

The references are counted once, into sorted arrays, and a batch of texts is a few searches in them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from paragen_core.evaluation.meteor import Array

Ints = NDArray[np.int64]
_ORDERS, _SIGMA, _SHIFT = 4, 6.0, 32


@dataclass(frozen=True)
class _Table:
    """Values by sorted key. An absent key has the value zero."""

    keys: Ints
    values: Array

    def __getitem__(self, wanted: Ints) -> Array:
        if not len(self.keys):
            return np.zeros(len(wanted))
        places = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == wanted, self.values[places], 0.0)


@dataclass(frozen=True)
class _Counts:
    """How often each text holds each of its n-grams, for one n."""

    text: Ints
    ngram: Ints
    times: Ints


def _pair(high: Ints, low: Ints) -> Ints:
    return high << _SHIFT | low


def _unpair(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> _SHIFT, keys & (2**_SHIFT - 1)


class OverlapScorer:
    """Texts are tokenised, as for pycocoevalcap. Scores are scaled by 100."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        texts = [text.split() for text in chain.from_iterable(references)]
        self._sizes = np.array([len(of_image) for of_image in references])
        self._first = self._sizes.cumsum() - self._sizes
        self._lengths = np.array([len(text) for text in texts])
        self._words = {word: index for index, word in enumerate(dict.fromkeys(chain.from_iterable(texts)))}
        self._known: list[_Table] = []
        self._frequency: list[_Table] = []
        self._most: list[_Table] = []
        self._times: list[_Table] = []
        self._norms: list[Array] = []
        image_of = np.arange(len(references)).repeat(self._sizes)
        for order, counts in enumerate(self._count(texts)):
            keys, which = np.unique(_pair(image_of[counts.text], counts.ngram), return_inverse=True)
            np.maximum.at(most := np.zeros(len(keys)), which, counts.times)
            ngrams, images = np.unique(_unpair(keys)[1], return_counts=True)
            self._frequency.append(_Table(ngrams, images.astype(float)))
            self._most.append(_Table(keys, most))
            self._times.append(_Table(_pair(counts.text, counts.ngram), counts.times.astype(float)))
            self._norms.append(self._weigh(order, counts, len(texts))[1])

    def __call__(self, texts: Sequence[str], images: Sequence[int]) -> dict[str, Array]:
        """The scores of each text against the references of its image."""
        words, image = [text.split() for text in texts], np.array(images)
        lengths, sizes = np.array([len(text) for text in words]), self._sizes[image]
        overlap, precisions = np.zeros((sizes.max(), len(texts))), []
        # An image with fewer references repeats its last, which `real` then leaves out.
        slots = np.arange(sizes.max())[:, None]
        reference, real = self._first[image] + np.minimum(slots, sizes - 1), slots < sizes
        for order, counts in enumerate(self._count(words)):
            weights, norms = self._weigh(order, counts, len(texts))
            for slot, chosen in enumerate(reference):
                held = self._times[order][_pair(chosen[counts.text], counts.ngram)]
                shared = np.bincount(
                    counts.text, np.minimum(counts.times, held) * held * weights**2, len(texts)
                )
                overlap[slot] += shared / (norms * self._norms[order][chosen])
            clipped = np.minimum(counts.times, self._most[order][_pair(image[counts.text], counts.ngram)])
            correct = np.bincount(counts.text, clipped, len(texts))
            precisions.append((correct + 1e-15) / ((lengths - order).clip(0) + 1e-9))
        theirs = self._lengths[reference]
        # CIDEr measures a text's length in bigrams.
        penalty = np.exp(-(((lengths - 1).clip(0) - (theirs - 1).clip(0)) ** 2) / (2 * _SIGMA**2))
        closest = np.take_along_axis(
            theirs, (2 * abs(theirs - lengths) + (theirs > lengths)).argmin(0)[None], 0
        )[0]
        brevity = np.exp(np.minimum(0, 1 - (closest + 1e-9) / (lengths + 1e-15)))
        scale = 1000 * real / (_ORDERS * sizes)
        return {
            **{
                f"bleu_{n}": 100 * brevity * p ** (1 / n)
                for n, p in enumerate(np.cumprod(precisions, axis=0), 1)
            },
            "cider": (scale * overlap * penalty).sum(axis=0),
            "cider_no_length": (scale * overlap).sum(axis=0),
        }

    def _weigh(self, order: int, counts: _Counts, texts: int) -> tuple[Array, Array]:
        """Each n-gram's inverse document frequency, and each text's norm."""
        weights = np.log(len(self._sizes)) - np.log(self._frequency[order][counts.ngram].clip(1))
        norms = np.sqrt(np.bincount(counts.text, (counts.times * weights) ** 2, texts))
        return weights, np.where(norms == 0, 1.0, norms)

    def _count(self, texts: Sequence[Sequence[str]]) -> Iterator[_Counts]:
        """An n-gram's number comes from those of its beginning and its last word.

        The first call numbers the references' n-grams. Later ones number unknown n-grams after them.
        """
        flat, known = list(chain.from_iterable(texts)), self._words
        unknown = {word: len(known) + index for index, word in enumerate(set(flat).difference(known))}
        words = np.array([known[word] if word in known else unknown[word] for word in flat], np.int64)
        text = np.arange(len(texts)).repeat([len(one) for one in texts])
        starts, ngram = np.arange(len(words)), np.zeros_like(words)
        for order in range(_ORDERS):
            fits = np.append(text, [-1] * order)[starts + order] == text[starts]
            starts = starts[fits]
            keys, which = np.unique(_pair(ngram[fits], words[starts + order]), return_inverse=True)
            if len(self._known) == order:
                self._known.append(_Table(keys, np.arange(1.0, len(keys) + 1)))
            numbers = self._known[order][keys].astype(np.int64)
            ngram = np.where(numbers > 0, numbers, len(self._known[order].keys) + 1 + np.arange(len(keys)))[
                which
            ]
            pairs, times = np.unique(_pair(text[starts], ngram), return_counts=True)
            yield _Counts(*_unpair(pairs), times)
