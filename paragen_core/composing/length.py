"""The length to aim for."""

from collections.abc import Iterable

import numpy as np

from paragen_core.text.ngram_counts import CIDER_SIGMA
from paragen_core.text.sentences import only_words, split_sentences


def favoured_length(texts: Iterable[str]) -> int:
    """The length with the highest expected CIDEr, if overlap grows as a cosine does: with its root."""
    counts = np.bincount([len(only_words(split_sentences(text))) for text in texts])
    lengths = np.flatnonzero(counts)
    closeness = np.exp(-((lengths[:, None] - lengths) ** 2) / (2 * CIDER_SIGMA**2))
    return int(lengths[(np.sqrt(lengths) * (closeness @ counts[lengths])).argmax()])
