"""Which tokens people would use about an image: a ridge regression from its encoding, fitted in training.

A language model goes on with what usually follows its own words, whatever the image shows. This reads the
image alone, so it can tell "a chair" that is there from one that only tends to come after "a table".
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.arrays import Array
from paragen_core.families.pretrained.chat import Chat
from paragen_core.tensor_files import load_tensors, save_tensors
from paragen_core.text.word_classes import COLOURS

_FILE = "expectations.safetensors"
_LEAST_TEXTS, _MOST_TOKENS = 3, 8192
_RIDGE = 1.5
"""In units of one image's squared distance from the mean."""
_NOISE = 0.02
"""Chances below this are hardly told apart."""
_DOUBTFUL = 0.15
_FOR_DOUBT, _FOR_LEAD, _FOR_COLOUR = 0.5, 3.0, 0.7
# A noun speaks for itself from this chance on, or if it is rare, from this multiple of its usual chance.
_TELLING, _TELLING_LIFT = 0.25, 12
_EVIDENCE = 3.5
"""Puts it on the scale of the checking model's log odds."""
_WORTH_SAYING, _WORTH_SAYING_LIFT = 0.12, 8


@dataclass(frozen=True)
class Expected:
    """About one image. Both arrays are by token."""

    chat: Chat
    chance: Array
    """That a paragraph about it has the token."""
    usual: Array
    """The same, for any image. 0 for a token that training hardly saw."""

    def steering(self, tokens: Sequence[int]) -> Array:
        """What each gains in log-probability, if it has not been said yet."""
        chance = self.chance[tokens]
        doubt = np.minimum(0, np.log((chance + _NOISE) / (_DOUBTFUL + _NOISE)))
        lead = np.maximum(0, chance - self.usual[tokens])
        # The whole image cannot tell which colour a small thing has, so all colours gain alike.
        is_colour = [self.chat.word(token) in COLOURS for token in tokens]
        return np.where(is_colour, _FOR_COLOUR, _FOR_DOUBT * doubt + _FOR_LEAD * lead)

    def evidence(self, spellings: Collection[str]) -> float:
        """The log odds for a noun. 0 if training hardly saw it, so that rare things lose nothing."""
        spelt = list(map(self.chat.answer, spellings))
        chance, usual = (sum(by_token[ids].min() for ids in spelt) for by_token in (self.chance, self.usual))
        return _EVIDENCE * math.log((chance + _NOISE) / (min(_TELLING, _TELLING_LIFT * usual) + _NOISE))

    def gain(self, tokens: Collection[int]) -> float:
        """What saying these is worth: rare tokens that are expected gain, and those that are not lose."""
        chance, usual = self.chance[list(tokens)], self.usual[list(tokens)]
        rarity = np.log(usual + _NOISE / 2) ** 2
        return float(rarity @ (chance - np.minimum(_WORTH_SAYING, _WORTH_SAYING_LIFT * usual)))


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

    def of(self, picture: Tensor, chat: Chat) -> Expected:
        found = torch.zeros(2, chat.vocabulary_size)
        found[0, self.tokens] = (self.usual + self.weights @ (gist_of(picture) - self.centre)).clamp(0, 1)
        found[1, self.tokens] = self.usual
        return Expected(chat, *found.numpy())

    def save(self, folder: Path) -> None:
        save_tensors(folder / _FILE, {name: tensor.contiguous() for name, tensor in vars(self).items()})

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """An untrained model has none."""
        return cls(**load_tensors(folder / _FILE)) if (folder / _FILE).exists() else None
