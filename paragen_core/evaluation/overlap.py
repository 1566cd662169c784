"""pycocoevalcap's CIDEr and per-image BLEU, for scoring many new texts against the same references.

The references are counted once, into sorted arrays, and a batch of texts is a few searches in them.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from paragen_core.arrays import Array
from paragen_core.text.ngram_counts import CIDER_SIGMA, ORDERS, Counts, NgramIndex, Table, pair, unpair


class OverlapScorer:
    """Texts are tokenised, as for pycocoevalcap. Scores are scaled by 100."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        texts = [text.split() for text in chain.from_iterable(references)]
        self._sizes = np.array([len(of_image) for of_image in references])
        self._first = self._sizes.cumsum() - self._sizes
        self._lengths = np.array([len(text) for text in texts])
        self._index = NgramIndex(texts)
        self._frequency: list[Table] = []
        self._most: list[Table] = []
        self._times: list[Table] = []
        self._norms: list[Array] = []
        image_of = np.arange(len(references)).repeat(self._sizes)
        for order, counts in enumerate(self._index.counts):
            keys, which = np.unique(pair(image_of[counts.text], counts.ngram), return_inverse=True)
            np.maximum.at(most := np.zeros(len(keys)), which, counts.times)
            ngrams, images = np.unique(unpair(keys)[1], return_counts=True)
            self._frequency.append(Table(ngrams, images.astype(float)))
            self._most.append(Table(keys, most))
            self._times.append(Table(pair(counts.text, counts.ngram), counts.times.astype(float)))
            self._norms.append(self._weigh(order, counts, len(texts))[1])

    def __call__(self, texts: Sequence[str], images: Sequence[int]) -> dict[str, Array]:
        """The scores of each text against the references of its image."""
        words, image = [text.split() for text in texts], np.array(images)
        lengths, sizes = np.array([len(text) for text in words]), self._sizes[image]
        overlap, precisions = np.zeros((sizes.max(), len(texts))), []
        # An image with fewer references repeats its last, which `real` then leaves out.
        slots = np.arange(sizes.max())[:, None]
        reference, real = self._first[image] + np.minimum(slots, sizes - 1), slots < sizes
        for order, counts in enumerate(self._index.count(words)):
            weights, norms = self._weigh(order, counts, len(texts))
            for slot, chosen in enumerate(reference):
                held = self._times[order][pair(chosen[counts.text], counts.ngram)]
                shared = np.bincount(
                    counts.text, np.minimum(counts.times, held) * held * weights**2, len(texts)
                )
                overlap[slot] += shared / (norms * self._norms[order][chosen])
            clipped = np.minimum(counts.times, self._most[order][pair(image[counts.text], counts.ngram)])
            correct = np.bincount(counts.text, clipped, len(texts))
            precisions.append((correct + 1e-15) / ((lengths - order).clip(0) + 1e-9))
        theirs = self._lengths[reference]
        # CIDEr measures a text's length in bigrams.
        penalty = np.exp(-(((lengths - 1).clip(0) - (theirs - 1).clip(0)) ** 2) / (2 * CIDER_SIGMA**2))
        closest = np.take_along_axis(
            theirs, (2 * abs(theirs - lengths) + (theirs > lengths)).argmin(0)[None], 0
        )[0]
        brevity = np.exp(np.minimum(0, 1 - (closest + 1e-9) / (lengths + 1e-15)))
        scale = 1000 * real / (ORDERS * sizes)
        return {
            **{
                f"bleu_{n}": 100 * brevity * p ** (1 / n)
                for n, p in enumerate(np.cumprod(precisions, axis=0), 1)
            },
            "cider": (scale * overlap * penalty).sum(axis=0),
            "cider_no_length": (scale * overlap).sum(axis=0),
        }

    def _weigh(self, order: int, counts: Counts, texts: int) -> tuple[Array, Array]:
        """Each n-gram's inverse document frequency, and each text's norm."""
        weights = np.log(len(self._sizes)) - np.log(self._frequency[order][counts.ngram].clip(1))
        norms = np.sqrt(np.bincount(counts.text, (counts.times * weights) ** 2, texts))
        return weights, np.where(norms == 0, 1.0, norms)
