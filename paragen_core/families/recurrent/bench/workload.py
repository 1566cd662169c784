"""Made-up data with the papers' sizes and the Stanford paragraphs' lengths."""

from dataclasses import dataclass

import numpy as np
import torch

from paragen_core.features.subjects import Subject
from paragen_core.text.vocabulary import SPECIAL_TOKENS

MAX_SENTENCES, MAX_WORDS = 6, 30


@dataclass(frozen=True)
class Workload:
    regions: int = 50
    feature_size: int = 4096
    hidden_size: int = 512
    pooled_size: int = 1024
    vocabulary: int = 6730
    batch_size: int = 64
    decoded_images: int = 512
    textbook_images: int = 8
    scored_texts: int = 1000
    matrix_side: int = 2048
    rounds: int = 5

    def images(self, count: int) -> list[Subject]:
        features = torch.randn(count, self.regions, self.feature_size, dtype=torch.float16)
        return [Subject({"features": one, "boxes": torch.zeros(self.regions, 4)}) for one in features]

    def paragraphs(self, count: int, seed: int) -> list[list[list[int]]]:
        """5.7 sentences of 11.9 words on average (Krause et al., table 1), with words by Zipf's law."""
        rng, first = np.random.default_rng(seed), len(SPECIAL_TOKENS)
        shares = np.cumsum(1 / np.arange(1, self.vocabulary - first + 1))

        def sentence() -> list[int]:
            length = 2 + round(rng.gamma(4, 9.9 / 4))
            words: list[int] = (first + shares.searchsorted(rng.random(length) * shares[-1])).tolist()
            return words

        return [[sentence() for _ in range(2 + rng.poisson(3.7))] for _ in range(count)]
