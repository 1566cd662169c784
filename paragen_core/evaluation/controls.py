"""Two systems that cannot see the image. A model has learnt from images only as far as it beats them."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from paragen_core.composing.consensus import Consensus
from paragen_core.composing.length import favoured_length
from paragen_core.text.sentences import only_words, split_sentences
from paragen_core.text.vocabulary import Vocabulary

_MOST_PARAGRAPHS = _CANDIDATES = 5000
_MOST_SENTENCES = 30


def blind_paragraph(training_texts: Sequence[str], seed: int) -> str:
    """The one paragraph of training sentences that does best against all training paragraphs."""
    sample = random.Random(seed).sample(sorted(training_texts), min(len(training_texts), _MOST_PARAGRAPHS))
    paragraphs = [split_sentences(text) for text in sample]
    references = [only_words(paragraph) for paragraph in paragraphs]
    counts = Counter(word for reference in references for word in set(reference))
    distinct = sorted({tuple(sentence) for paragraph in paragraphs for sentence in paragraph})
    # A sentence is only as typical as its rarest word. This spares scoring them all.
    typical = sorted(distinct, key=lambda s: -min(counts[w] for w in only_words([s]) or [""]))[:_CANDIDATES]
    everyone = np.arange(len(references))
    chosen = Consensus(references).choose(
        [only_words([sentence]) for sentence in typical],
        everyone,
        np.ones(len(everyone)),
        favoured_length(sample),
        _MOST_SENTENCES,
    )
    return Vocabulary.of_texts(sample, 1).prose(typical[index] for index in chosen)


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
