"""Length and repetition, which the overlap scores hide."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from paragen_core.evaluation.style import style_statistics
from paragen_core.text.sentences import split_sentences


def ngrams(words: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]


def repeats_and_sizes(groups: Iterable[Sequence[Hashable]]) -> list[tuple[int, int]]:
    return [(len(group) - len(set(group)), len(group)) for group in groups]


def _repeated_share(groups: Iterable[Sequence[Hashable]]) -> float:
    """The percentage of items that already occurred in their own group."""
    counts = repeats_and_sizes(groups)
    return 100 * sum(repeats for repeats, _ in counts) / max(1, sum(size for _, size in counts))


def language_statistics(texts: Sequence[str], tokenized: Sequence[str]) -> dict[str, float]:
    words = [text.split() for text in tokenized]
    sentences = [[tuple(sentence) for sentence in split_sentences(text)] for text in texts]
    lengths = [len(paragraph) for paragraph in words]
    return {
        "words": float(np.mean(lengths)),
        "words_std": float(np.std(lengths)),
        "sentences": float(np.mean([len(paragraph) for paragraph in sentences])),
        "vocabulary": len({word for paragraph in words for word in paragraph}),
        "repeated_4grams": _repeated_share(ngrams(paragraph, 4) for paragraph in words),
        "repeated_sentences": _repeated_share(sentences),
        "distinct_paragraphs": 100 - _repeated_share([tokenized]),
        **style_statistics(texts),
    }
