"""What the model has read about each of several images: a trunk of tokens, and branches that share it.

Candidates for a sentence, and questions about an image, are branches. So the image is read once, and
its keys are never copied.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.language_model import Attend, LanguageModel
from paragen_core.families.pretrained.topics import Plan

TRUNK, _EMPTY = 0, -1
_BLOCK = 32


@dataclass(frozen=True, slots=True)
class Piece:
    image: int
    branch: int
    tokens: Ids
    opens: int | None = None
    """The number of the sentence that may begin after it."""


class Context:
    def __init__(self, model: LanguageModel, images: int) -> None:
        self._model, self._images = model, images
        self._stored = torch.empty(0)
        """[layers, keys or values, images, heads, slots, size]."""
        self._branch_at = torch.full((images, 0), _EMPTY)
        self._plan: Plan | None = None
        self._slots: list[dict[int, list[int]]] = [{TRUNK: []} for _ in range(images)]

    def open(self, pictures: Sequence[Tensor], questions: Sequence[Ids]) -> Tensor:
        """Reads each image and its question, and gives the logits of the token after that."""
        opening = self._model.chat.opening
        self._plan = self._model.topics.plan(pictures) if self._model.topics else None
        return self._read(
            [Piece(n, TRUNK, opening + asked, 0) for n, asked in enumerate(questions)], pictures
        )

    def read(self, pieces: Sequence[Piece]) -> Tensor:
        """Adds each piece to its branch, and gives the logits of the token after it."""
        return self._read(pieces, ())

    def fork(self, image: int, branch: int, new: int) -> None:
        """Starts a branch as a copy of another."""
        branches = self._slots[image]
        if copied := branches.get(branch):
            start = sum(map(len, branches.values()))
            end = start + len(copied)
            self._make_room(end + -end % _BLOCK)
            branches[new], self._branch_at[image, start:end] = list(range(start, end)), new
            own = self._stored[:, :, image]
            own[:, :, :, start:end] = own[:, :, :, copied]

    def prune(self, image: int, kept: int | None = None) -> None:
        """Drops the image's branches, except that the `kept` one joins its trunk."""
        branches = self._slots[image]
        start, added = len(branches[TRUNK]), branches[kept] if kept else []
        end = start + len(added)
        self._slots[image] = {TRUNK: list(range(end))}
        self._branch_at[image, :end], self._branch_at[image, end:] = TRUNK, _EMPTY
        if added and added[-1] >= end:
            own = self._stored[:, :, image]
            own[:, :, :, start:end] = own[:, :, :, added]

    def _read(self, pieces: Sequence[Piece], pictures: Sequence[Tensor]) -> Tensor:
        tokens, positions, *places = self._place(pieces)
        lasts, steer = [end - 1 for end in accumulate(len(piece.tokens) for piece in pieces)], None
        if self._model.topics and self._plan:
            opening = [
                (row, p.image, p.opens) for row, p in zip(lasts, pieces, strict=True) if p.opens is not None
            ]
            steer = self._model.topics.steer(self._plan, opening)
        return self._model.logits(
            self._model(tokens, pictures, positions, self._attention(*places), steer)[lasts]
        )

    def _place(self, pieces: Sequence[Piece]) -> Tensor:
        """For each token: itself, its position, image, branch and slot, and its number in its image."""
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
        return torch.tensor(rows).T

    def _attention(self, image: Tensor, branch: Tensor, slot: Tensor, query: Tensor) -> Attend:
        # In whole blocks, so that an image's sums are rounded alike in any batch.
        width = (int(slot.max()) // _BLOCK + 1) * _BLOCK
        self._make_room(width)
        self._branch_at[image, slot] = branch
        present, row = image.unique(return_inverse=True)
        # Gathering the keys of most images would cost more than attending to all.
        everyone = 2 * len(present) > self._images
        row, count = (image, self._images) if everyone else (row, len(present))
        seen, depth = self._branch_at[image, :width], int(query.max()) + 1
        sees = ((seen == TRUNK) | (seen == branch[:, None])) & (torch.arange(width) <= slot[:, None])
        mask = torch.zeros(count, 1, depth, 1, width)
        mask[row, 0, query, 0] = torch.where(sees, 0, -torch.inf)
        mask = mask.to(self._stored)
        # Rows of the flattened arrays: copying whole rows is several times quicker than general indexing.
        _, heads, size = self._model.key_shape
        head = torch.arange(heads)
        kept = ((image[:, None] * heads + head) * self._stored.shape[4] + slot[:, None]).flatten()
        asked = ((row[:, None] * heads + head) * depth + query[:, None]).flatten()
        kept, asked, present = (t.to(mask.device) for t in (kept, asked, present))

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
            both = self._stored[layer]
            both.view(2, -1, size).index_copy_(1, kept, torch.stack([keys.to(both), values]).flatten(1, 2))
            all_keys, all_values = (both if everyone else both.index_select(1, present))[..., :width, :]
            # Heads that share keys become further queries of one head.
            grouped = (queries * scale).to(both).reshape(len(asked), -1)
            spread = grouped.new_zeros(count * heads * depth, grouped.shape[1]).index_copy_(0, asked, grouped)
            # In this order, the keys are multiplied as they lie.
            scores = (all_keys @ spread.view(count, heads, -1, size).mT).mT.contiguous()
            weights = scores.unflatten(2, (depth, -1)).add_(mask).softmax(dim=4).flatten(2, 3)
            found: Tensor = weights @ all_values
            return found.view(spread.shape).index_select(0, asked).view(queries.shape)

        return attend

    def _make_room(self, width: int) -> None:
        if width > (room := self._branch_at.shape[1]):
            self._branch_at = functional.pad(self._branch_at, (0, width - room + _BLOCK), value=_EMPTY)
            layers, heads, size = self._model.key_shape
            larger = torch.zeros(
                (layers, 2, self._images, heads, width + _BLOCK, size),
                dtype=self._model.precision,
                device=self._model.device,
            )
            if room:
                larger[..., :room, :] = self._stored
            self._stored = larger
