"""Writing for one rating and away from its opposite. Most reviews praise, and so would the model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.context import Context, Piece
from paragen_core.families.pretrained.language_model import LanguageModel

_PLAUSIBLE = math.log(0.02)
"""A token that is less likely than this, beside the likeliest, gains nothing. It would be noise that won."""


class ContrastedContext(Context):
    """Each image has a twin, which is asked the opposite question and reads the same answer."""

    def __init__(self, model: LanguageModel, opposites: Sequence[Ids], weight: float) -> None:
        super().__init__(model, 2 * len(opposites))
        self._opposites, self._weight = opposites, weight

    def open(self, pictures: Sequence[Tensor], questions: Sequence[Ids]) -> Tensor:
        return self._contrast(super().open([*pictures, *pictures], [*questions, *self._opposites]))

    def read(self, pieces: Sequence[Piece]) -> Tensor:
        twins = [replace(piece, image=piece.image + len(self._opposites)) for piece in pieces]
        return self._contrast(super().read([*pieces, *twins]))

    def fork(self, image: int, branch: int, new: int) -> None:
        super().fork(image, branch, new)
        super().fork(image + len(self._opposites), branch, new)

    def prune(self, image: int, kept: int | None = None) -> None:
        super().prune(image, kept)
        super().prune(image + len(self._opposites), kept)

    def _contrast(self, logits: Tensor) -> Tensor:
        own, opposite = logits.log_softmax(dim=1).chunk(2)
        lead, plausible = own - opposite, own > own.amax(dim=1, keepdim=True) + _PLAUSIBLE
        return own + self._weight * torch.where(plausible, lead, lead.clamp(max=0))
