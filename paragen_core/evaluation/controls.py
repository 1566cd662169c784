"""Two systems that cannot see the image. A model has learnt from images only as far as it beats them."""

import math
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from paragen_core.data.text import Sentence, only_words, split_sentences, to_prose
from paragen_core.evaluation.expected_cider import ExpectedCider

_MOST_PARAGRAPHS = 5000
_MOST_WORDS = 300
_TYPICAL, _CANDIDATES = 5000, 400
_MOST_SENTENCES = 30


def blind_paragraph(training_texts: Sequence[str], seed: int) -> str:
    """The one paragraph of training sentences that does best against all training paragraphs.

    Sentences are added greedily by length-free CIDEr. Then the paragraph is cut, and its sentences
    are exchanged one by one, to raise CIDEr too, which hangs on the exact length.
    """
    sample = random.Random(seed).sample(sorted(training_texts), min(len(training_texts), _MOST_PARAGRAPHS))
    paragraphs = [split_sentences(text) for text in sample]
    references = [only_words(paragraph)[:_MOST_WORDS] for paragraph in paragraphs]
    cider = ExpectedCider(references)

    def overlap(sentences: Sequence[Sentence]) -> float:
        return cider(only_words(sentences))[1]

    def merit(sentences: Sequence[Sentence]) -> float:
        return math.prod(cider(only_words(sentences)))

    counts = Counter(word for reference in references for word in set(reference))
    distinct = sorted({tuple(sentence) for paragraph in paragraphs for sentence in paragraph})
    # A sentence is only as typical as its rarest word. This spares scoring them all.
    typical = sorted(map(list, distinct), key=lambda s: -min(counts[w] for w in only_words([s]) or [""]))[
        :_TYPICAL
    ]
    candidates = sorted(typical, key=lambda sentence: -overlap([sentence]))[:_CANDIDATES]
    longest = np.percentile([len(reference) for reference in references], 90)
    chosen: list[Sentence] = []
    while len(chosen) < min(len(candidates), _MOST_SENTENCES) and len(only_words(chosen)) <= longest:
        chosen = max(([*chosen, s] for s in candidates if s not in chosen), key=overlap)
    chosen = max((chosen[:count] for count in range(1, len(chosen) + 1)), key=merit)
    for place in range(len(chosen)):
        others = [[*chosen[:place], s, *chosen[place + 1 :]] for s in candidates if s not in chosen]
        chosen = max([chosen, *others], key=merit)
    return to_prose(chosen)


def moved_to_other_images(predictions: Sequence[str], stars: Sequence[int | None], seed: int) -> list[str]:
    """The predictions in a random cycle within each rating, so that only the image is wrong."""
    order = random.Random(seed).sample(range(len(predictions)), len(predictions))
    counts = Counter(stars)
    # Ratings that occur once form one cycle, as none could move otherwise.
    groups = [rating if counts[rating] > 1 else 0 for rating in stars]
    source: dict[int, int] = {}
    for group in set(groups):
        cycle = [index for index in order if groups[index] == group]
        source.update(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [predictions[source[index]] for index in range(len(predictions))]
