"""Two systems that cannot see the image. A model has learnt from images only as far as it beats them."""

import math
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from paragen_core.data.text import Sentence, split_sentences, to_prose
from paragen_core.evaluation.expected_cider import ExpectedCider

_MOST_PARAGRAPHS = 5000
_MOST_WORDS = 300
_TYPICAL, _CANDIDATES = 5000, 400
_MOST_SENTENCES = 30


def _words(sentences: Sequence[Sentence]) -> list[str]:
    return [token for sentence in sentences for token in sentence if token[0].isalnum()]


def blind_paragraph(training_texts: Sequence[str], seed: int) -> str:
    """The one paragraph of training sentences that does best against all training paragraphs.

    Sentences are added greedily by length-free CIDEr. Then the paragraph is cut, and its sentences
    are exchanged one by one, to raise CIDEr too, which hangs on the exact length.
    """
    sample = random.Random(seed).sample(sorted(training_texts), min(len(training_texts), _MOST_PARAGRAPHS))
    paragraphs = [split_sentences(text) for text in sample]
    references = [_words(paragraph)[:_MOST_WORDS] for paragraph in paragraphs]
    cider = ExpectedCider(references)

    def overlap(sentences: Sequence[Sentence]) -> float:
        return cider(_words(sentences))[1]

    def merit(sentences: Sequence[Sentence]) -> float:
        return math.prod(cider(_words(sentences)))

    counts = Counter(word for reference in references for word in set(reference))
    distinct = sorted({tuple(sentence) for paragraph in paragraphs for sentence in paragraph})
    # A sentence is only as typical as its rarest word. This spares scoring them all.
    typical = sorted(map(list, distinct), key=lambda s: -min(counts[w] for w in _words([s]) or [""]))[
        :_TYPICAL
    ]
    candidates = sorted(typical, key=lambda sentence: -overlap([sentence]))[:_CANDIDATES]
    longest = np.percentile([len(reference) for reference in references], 90)
    chosen: list[Sentence] = []
    while len(chosen) < min(len(candidates), _MOST_SENTENCES) and len(_words(chosen)) <= longest:
        chosen = max(([*chosen, s] for s in candidates if s not in chosen), key=overlap)
    chosen = max((chosen[:count] for count in range(1, len(chosen) + 1)), key=merit)
    for place in range(len(chosen)):
        others = [[*chosen[:place], s, *chosen[place + 1 :]] for s in candidates if s not in chosen]
        chosen = max([chosen, *others], key=merit)
    return to_prose(chosen)


def moved_to_other_images(predictions: Sequence[str], seed: int) -> list[str]:
    """The predictions in a random cycle, so that none stays with its own image."""
    order = random.Random(seed).sample(range(len(predictions)), len(predictions))
    source = dict(zip(order, order[1:] + order[:1], strict=True))
    return [predictions[source[index]] for index in range(len(predictions))]
