"""Which tokens people would use about an image: a ridge regression from its encoding, fitted in training.

A language model goes on with what usually follows its own words, whatever the image shows. This reads the
image alone, so it can tell "a chair" that is there from one that only tends to come after "a table".
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.tensor_files import load_tensors, save_tensors

_FILE = "expectations.safetensors"
_LEAST_TEXTS, _MOST_TOKENS = 3, 8192
_RIDGE = 1.5
"""In units of one image's squared distance from the mean."""
_ENOUGH_TEXTS = 3000


def sufficiency(texts: int) -> float:
    """From 0 to 1. From few texts only the commonest words are expected, whatever the image shows."""
    return min(1.0, texts / _ENOUGH_TEXTS)


def gist_of(picture: Tensor) -> Tensor:
    return functional.normalize(functional.normalize(picture.cpu().float(), dim=1).mean(dim=0), dim=0)


@dataclass(frozen=True)
class Expectations:
    tokens: Tensor
    usual: Tensor
    centre: Tensor
    weights: Tensor

    @classmethod
    def fit(cls, pictures: Iterable[Tensor], answers: Sequence[Collection[int]]) -> Self:
        gists = torch.stack(list(map(gist_of, pictures))).double()
        centre = gists.mean(dim=0)
        gists -= centre
        uses = Counter(token for answer in answers for token in sorted(set(answer)))
        common = {token: n for token, n in uses.most_common(_MOST_TOKENS) if n >= _LEAST_TEXTS}
        rows = {token: row for row, token in enumerate(common)}
        sums = gists.new_zeros(len(rows), len(centre))
        for gist, answer in zip(gists, answers, strict=True):
            sums[[rows[token] for token in rows.keys() & answer]] += gist
        spread = gists.T @ gists
        spread.diagonal().add_(_RIDGE * spread.trace() / len(gists) + 1e-9)
        usual = torch.tensor(list(common.values())) / len(answers)
        weights = torch.linalg.solve(spread, sums, left=False)
        return cls(torch.tensor(list(common), dtype=torch.long), usual, centre.float(), weights.float())

    def chances(self, picture: Tensor, vocabulary_size: int) -> Tensor:  # [2, tokens]
        """That a paragraph has each token: about this picture, and about any. 0 for the rarest tokens."""
        found = torch.zeros(2, vocabulary_size)
        found[0, self.tokens] = (self.usual + self.weights @ (gist_of(picture) - self.centre)).clamp(0, 1)
        found[1, self.tokens] = self.usual
        return found

    def save(self, folder: Path) -> None:
        save_tensors(folder / _FILE, {name: tensor.contiguous() for name, tensor in vars(self).items()})

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """An untrained model has none."""
        return cls(**load_tensors(folder / _FILE)) if (folder / _FILE).exists() else None
