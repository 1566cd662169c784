"""How paragraphs are worded: Krause's tables 1 and 3."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np

from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.text import tagging
from paragen_core.text.sentences import only_words, split_sentences

PARTS_OF_SPEECH = {
    "nouns": tagging.NOUN,
    "verbs": tagging.VERB,
    "adjectives": tagging.ADJECTIVE,
    "pronouns": tagging.PRONOUN,
}
_COMPARED_SENTENCES = 12


def _sentences(text: str) -> list[list[str]]:
    return [words for sentence in split_sentences(text) if (words := only_words([sentence]))]


def _percent(part: float, whole: float) -> float:
    return 100 * part / max(1, whole)


def style_statistics(texts: Sequence[str]) -> dict[str, float]:
    paragraphs = [_sentences(text) for text in texts]
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    tags = Counter(tag for sentence in sentences for tag in tagging.tag(sentence))
    return {
        "diversity": _diversity(paragraphs),
        **{
            name: _percent(sum(n for tag, n in tags.items() if tag.startswith(start)), tags.total())
            for name, start in PARTS_OF_SPEECH.items()
        },
    }


def _diversity(paragraphs: Sequence[Sequence[Sequence[str]]]) -> float:
    """100 less the CIDEr between two sentences of a paragraph, averaged within each and then over them.

    A repeated sentence scores 1,000, so repetitive text goes below zero.
    """
    sentences: list[str] = []
    pairs: list[tuple[int, int]] = []
    weights: list[float] = []
    for paragraph in paragraphs:
        compared = paragraph[:_COMPARED_SENTENCES]
        own = list(permutations(range(len(sentences), len(sentences) + len(compared)), 2))
        pairs += own
        weights += [1 / len(own) for _ in own]
        sentences += map(" ".join, compared)
    if not pairs:
        return 100.0
    scores = OverlapScorer([[s] for s in sentences])([sentences[i] for i, _ in pairs], [j for _, j in pairs])
    return 100 - float(np.average(scores["cider"], weights=weights))


class TrainingSentences:
    def __init__(self, texts: Iterable[str]) -> None:
        self._known = {tuple(sentence) for text in texts for sentence in _sentences(text)}

    def share_in(self, texts: Iterable[str]) -> dict[str, float]:
        """The percentage of the sentences of `texts` that the training text has word for word."""
        found = [tuple(sentence) in self._known for text in texts for sentence in _sentences(text)]
        return {"copied_sentences": _percent(sum(found), len(found))}
