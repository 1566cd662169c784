"""How much of its references a paragraph says, beyond what it would say of any other image."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paragen_core.evaluation.scorer import Score, percentage
from paragen_core.text.faults import content_of
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.things import things_in


def _points(text: str) -> set[str]:
    """Its content words, and each colour and count together with its thing."""
    points: set[str] = set()
    for sentence in sentences_as_written(text):
        points |= content_of(sentence)
        for thing in things_in(sentence):
            points.update(f"{detail} {thing.head}" for detail in (*thing.colours, thing.count) if detail)
    return points


class Coverage:
    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._own: list[dict[str, float]] = []
        """For each image, the share of its references that make each point."""
        self._all: dict[str, float] = defaultdict(float)
        for texts in references:
            counts = Counter(point for text in texts for point in _points(text))
            self._own.append(
                defaultdict(float, {point: count / len(texts) for point, count in counts.items()})
            )
            for point in sorted(counts):
                self._all[point] += self._own[-1][point]

    def score(self, texts: Sequence[str]) -> Score | None:
        """A point earns its share of this image's references, less its share of the other images'.

        So a sentence that is said of every image earns nothing, and saying a thing twice earns no more.
        With one image there are no others, and no score.
        """
        if (others := len(self._own) - 1) < 1:
            return None
        earned = [
            sum(own[point] - (self._all[point] - own[point]) / others for point in sorted(_points(text)))
            for text, own in zip(texts, self._own, strict=True)
        ]
        score = percentage(earned, [math.fsum(own.values()) for own in self._own])
        return replace(
            score, total=max(0.0, score.total), reweighted=lambda w: np.maximum(0, score.reweighted(w))
        )
