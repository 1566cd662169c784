"""Two systems that cannot see the image. A model has learnt from images only as far as it beats them."""

import random
from collections.abc import Sequence

import numpy as np

from paragen_core.data.text import Sentence, split_sentences, to_prose
from paragen_core.evaluation.expected_cider import ExpectedCider

_MOST_PARAGRAPHS = 5000
_CANDIDATES = 600
_MOST_SENTENCES = 30


def _words(sentences: Sequence[Sentence]) -> list[str]:
    return [token for sentence in sentences for token in sentence if token[0].isalnum()]


def blind_paragraph(training_texts: Sequence[str], seed: int) -> str:
    """The one paragraph of training sentences that does best against all training paragraphs.

    Sentences are added greedily by length-free CIDEr, and CIDEr itself then chooses where to stop.
    """
    sample = random.Random(seed).sample(sorted(training_texts), min(len(training_texts), _MOST_PARAGRAPHS))
    paragraphs = [split_sentences(text) for text in sample]
    references = [_words(paragraph) for paragraph in paragraphs]
    cider = ExpectedCider(references)
    distinct = sorted({tuple(sentence) for paragraph in paragraphs for sentence in paragraph})
    candidates = sorted(map(list, distinct), key=lambda s: -cider.without_length(_words([s])))[:_CANDIDATES]
    longest = np.percentile([len(reference) for reference in references], 90)
    chosen: list[Sentence] = []
    while candidates and len(chosen) < _MOST_SENTENCES and len(_words(chosen)) <= longest:
        chosen.append(max(candidates, key=lambda s: cider.without_length(_words([*chosen, s]))))
        candidates.remove(chosen[-1])
    beginnings = [chosen[:count] for count in range(1, len(chosen) + 1)]
    return to_prose(max(beginnings, key=lambda sentences: cider.with_length(_words(sentences))))


def moved_to_other_images(predictions: Sequence[str], seed: int) -> list[str]:
    """The predictions in a random cycle, so that none stays with its own image."""
    order = random.Random(seed).sample(range(len(predictions)), len(predictions))
    source = dict(zip(order, order[1:] + order[:1], strict=True))
    return [predictions[source[index]] for index in range(len(predictions))]
