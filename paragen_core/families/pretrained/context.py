"""What the model has read about each of several images: a trunk of tokens, and branches that share it.

Candidates for a sentence, and questions about an image, are branches. So the image is read once, and
no keys are copied for them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.language_model import LanguageModel

TRUNK, _EMPTY = 0, -1
_BLOCK = 32


@dataclass(frozen=True, slots=True)
class Piece:
    image: int
    branch: int
    tokens: Ids


class Context:
    def __init__(self, model: LanguageModel, images: int) -> None:
        self._model, self._images = model, images
        self._stored: dict[int, Tensor] = {}
        """By layer: [keys or values, images, heads, slots, size]."""
        self._branch_at = torch.full((images, 0), _EMPTY)
        self._slots: list[dict[int, list[int]]] = [{TRUNK: []} for _ in range(images)]

    def read(self, pieces: Sequence[Piece], pictures: Sequence[Tensor] = ()) -> Tensor:
        """Adds each piece to its branch, and gives the logits of the token after it."""
        used = [sum(map(len, branches.values())) for branches in self._slots]
        first, rows = list(used), []
        for piece in pieces:
            branches = self._slots[piece.image]
            own = branches.setdefault(piece.branch, [])
            for token in piece.tokens:
                free, used[piece.image] = used[piece.image], used[piece.image] + 1
                position = len(own) + (piece.branch != TRUNK) * len(branches[TRUNK])
                rows.append((token, position, piece.image, piece.branch, free, free - first[piece.image]))
                own.append(free)
        tokens, positions, image, branch, slot, query = torch.tensor(rows).T
        # In whole blocks, so that an image's sums are rounded alike in any batch.
        width = (int(slot.max()) // _BLOCK + 1) * _BLOCK
        if width > (room := self._branch_at.shape[1]):
            self._branch_at = functional.pad(self._branch_at, (0, width - room + _BLOCK), value=_EMPTY)
        self._branch_at[image, slot] = branch
        present, row = image.unique(return_inverse=True)
        # Gathering the keys of most images would cost more than attending to all.
        everyone = 2 * len(present) > self._images
        row, count = (image, self._images) if everyone else (row, len(present))
        seen = self._branch_at[image, :width]
        sees = torch.ones(count, int(query.max()) + 1, width, dtype=torch.bool)
        sees[row, query] = ((seen == TRUNK) | (seen == branch[:, None])) & (
            torch.arange(width) <= slot[:, None]
        )
        device = self._model.device
        image, slot, row, query, present, sees = (
            t.to(device) for t in (image, slot, row, query, present, sees)
        )
        masks: list[Tensor] = []

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
            stored = self._room_in(layer, values)
            stored[0, image, :, slot], stored[1, image, :, slot] = keys.to(stored), values
            stored = stored[:, :, :, :width] if everyone else stored[:, present, :, :width]
            # Heads that share keys become further queries of one head.
            heads, size = keys.shape[1:]
            grouped = (queries * scale).to(stored).reshape(len(queries), heads, -1, size)
            spread = grouped.new_zeros(count, heads, sees.shape[1], *grouped.shape[2:])
            spread[row, :, query] = grouped
            if not masks:
                masks.append(
                    torch.where(sees, 0, -torch.inf)
                    .to(stored)
                    .repeat_interleave(grouped.shape[2], dim=1)[:, None]
                )
            found = (spread.flatten(2, 3) @ stored[0].mT + masks[0]).softmax(dim=3) @ stored[1]
            return found.reshape(spread.shape)[row, :, query].flatten(1, 2)

        states = self._model(tokens, pictures, positions, attend)
        return self._model.logits(states[torch.tensor([len(piece.tokens) for piece in pieces]).cumsum(0) - 1])

    def prune(self, kept: Mapping[int, int]) -> None:
        """Drops every branch, except that each image in `kept` adds the one named there to its trunk."""
        moves = []
        for image, branches in enumerate(self._slots):
            length, added = len(branches[TRUNK]), branches[kept[image]] if image in kept else []
            moves += [(image, source, target) for target, source in enumerate(added, length)]
            self._slots[image] = {TRUNK: list(range(length + len(added)))}
            self._branch_at[image] = _EMPTY
            self._branch_at[image, : length + len(added)] = TRUNK
        if moves:
            images, sources, targets = torch.tensor(moves, device=self._model.device).T
            for stored in self._stored.values():
                stored[:, images, :, targets] = stored[:, images, :, sources]

    def _room_in(self, layer: int, like: Tensor) -> Tensor:
        stored = self._stored.get(layer, like.new_zeros(2, self._images, like.shape[1], 0, like.shape[2]))
        if missing := self._branch_at.shape[1] - stored.shape[3]:
            stored = self._stored[layer] = functional.pad(stored, (0, 0, 0, missing))
        return stored
