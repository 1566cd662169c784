"""The length to aim for."""

from collections.abc import Iterable

import numpy as np

from paragen_core.data.text import only_words, split_sentences

CIDER_SIGMA = 6.0


def favoured_length(texts: Iterable[str]) -> int:
    """The length with the highest expected CIDEr, for a writer whose overlap grows with what it says.

    The overlap is a cosine, which grows with the root of each of the two lengths.
    """
    counts = np.bincount([len(only_words(split_sentences(text))) for text in texts])
    lengths = np.flatnonzero(counts)
    closeness = np.exp(-((lengths[:, None] - lengths) ** 2) / (2 * CIDER_SIGMA**2))
    return int(lengths[(lengths * (closeness @ counts[lengths])).argmax()])
