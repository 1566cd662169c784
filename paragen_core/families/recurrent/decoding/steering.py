"""Leaning towards the words that people would use about an image, and away from the others."""

from collections.abc import Sequence

import torch
from torch import Tensor

from paragen_core.composing.expectations import Expectations
from paragen_core.data.prepared import Text
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Subject
from paragen_core.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_NOISE = 0.02
"""Chances below this are hardly told apart."""
_DOUBTFUL = 0.4
"""A word with a lower chance loses."""
_FOR_LEAD = 2.0


def fit_expectations(texts: Sequence[Text], features: FeatureStore, vocabulary: Vocabulary) -> Expectations:
    words = [vocabulary.encode(w for sentence in vocabulary.split(t.text) for w in sentence) for t in texts]
    return Expectations.fit((features[text.digest]["features"] for text in texts), words)


def steering(expectations: Expectations, subjects: Sequence[Subject], vocabulary_size: int) -> Tensor:
    """What each word gains in log-probability: [images, words]."""
    chances = [expectations.chances(subject.encoded["features"], vocabulary_size) for subject in subjects]
    chance, usual = torch.stack(chances, dim=1)
    doubt = ((chance + _NOISE) / (_DOUBTFUL + _NOISE)).log().clamp(max=0)
    gains: Tensor = doubt + _FOR_LEAD * (chance - usual).clamp(min=0)
    gains[:, : len(SPECIAL_TOKENS)] = 0
    return gains
