"""What the expectations of an image mean for a token, a noun and a sentence."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from paragen_core.arrays import Array
from paragen_core.composing.expectations import Expectations
from paragen_core.families.pretrained.chat import Chat
from paragen_core.text.word_classes import COLOURS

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
    trust: float

    @classmethod
    def of(cls, picture: Tensor, expectations: Expectations, chat: Chat, trust: float) -> Self:
        chance, usual = expectations.chances(picture, chat.vocabulary_size).numpy()
        return cls(chat, chance, usual, trust)

    def steering(self, tokens: Sequence[int]) -> Array:
        """What each gains in log-probability, if it has not been said yet."""
        chance = self.chance[tokens]
        doubt = np.minimum(0, np.log((chance + _NOISE) / (_DOUBTFUL + _NOISE)))
        lead = np.maximum(0, chance - self.usual[tokens])
        # The whole image cannot tell which colour a small thing has, so all colours gain alike.
        is_colour = [self.chat.word(token) in COLOURS for token in tokens]
        return np.where(is_colour, _FOR_COLOUR, self.trust * (_FOR_DOUBT * doubt + _FOR_LEAD * lead))

    def evidence(self, spellings: Collection[str]) -> float:
        """The log odds for a noun. 0 if training hardly saw it, so that rare things lose nothing."""
        spelt = list(map(self.chat.answer, spellings))
        chance, usual = (sum(by_token[ids].min() for ids in spelt) for by_token in (self.chance, self.usual))
        telling = min(_TELLING, _TELLING_LIFT * usual)
        return self.trust * _EVIDENCE * math.log((chance + _NOISE) / (telling + _NOISE))

    def gain(self, tokens: Collection[int]) -> float:
        """What saying these is worth: rare tokens that are expected gain, and those that are not lose."""
        chance, usual = self.chance[list(tokens)], self.usual[list(tokens)]
        rarity = np.log(usual + _NOISE / 2) ** 2
        return self.trust * float(rarity @ (chance - np.minimum(_WORTH_SAYING, _WORTH_SAYING_LIFT * usual)))
