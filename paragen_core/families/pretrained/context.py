"""What the model has read about each of several images: a trunk of tokens, and branches that share it.

Candidates for a sentence, and questions about an image, are branches. So the image is read once, and
its keys are never copied.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.devices import sent
from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.language_model import Attend, LanguageModel
from paragen_core.families.pretrained.topics import Plan, Steer
from paragen_core.replaying import Replays

TRUNK, _EMPTY = 0, -1
_BLOCK, _REPLAYED_SLACK = 32, 256


def _round(count: int) -> int:
    """Up to a power of four."""
    return 4 ** math.ceil(math.log2(count) / 2)  # type: ignore[no-any-return]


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
        self._replays = Replays(model.device)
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
        model, places = self._model, self._place(pieces)
        lasts = [end - 1 for end in accumulate(len(piece.tokens) for piece in pieces)]
        if model.is_replayed and not pictures:
            states = self._replay(places)
        else:
            tokens, positions, image, branch, slot, query = places
            # In whole blocks, so that an image's sums are rounded alike in any batch.
            sees = self._take(image, branch, slot)[:, : (int(slot.max()) // _BLOCK + 1) * _BLOCK]
            present, row = image.unique(return_inverse=True)
            # Gathering the keys of most images would cost more than attending to all.
            few = (present, row) if 2 * len(present) <= self._images else ()
            given = (sent(tensor, model.device) for tensor in (sees, image, slot, query, *few))
            attend = self._attention(int(query.max()) + 1, *given)
            states = model(model.embed(tokens, pictures), positions, attend, self._steer(pieces, lasts))
        return model.logits(states[sent(torch.tensor(lasts), model.device)])

    def _replay(self, places: Tensor) -> Tensor:
        """Reads the last token several times over, and attends to all slots, so that shapes recur."""
        count, depth = _round(max(places.shape[1], self._images)), _round(int(places[-1].max()) + 1)
        places = places[:, torch.arange(count).clamp(max=places.shape[1] - 1)]
        sees = self._take(*places[2:5])

        def work(places: Tensor, sees: Tensor) -> Tensor:
            tokens, positions, image, _, slot, query = places
            attend = self._attention(depth, sees, image, slot, query)
            return self._model(self._model.embed(tokens), positions, attend)  # type: ignore[no-any-return]

        return self._replays.infer((count, depth), work, places, sees)

    def _steer(self, pieces: Sequence[Piece], lasts: Sequence[int]) -> Steer | None:
        if not (self._model.topics and self._plan):
            return None
        opening = [
            (row, p.image, p.opens) for row, p in zip(lasts, pieces, strict=True) if p.opens is not None
        ]
        return self._model.topics.steer(self._plan, opening)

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

    def _take(self, image: Tensor, branch: Tensor, slot: Tensor) -> Tensor:
        """Gives tokens their slots, and says which of its image's slots each one sees."""
        self._make_room((int(slot.max()) // _BLOCK + 1) * _BLOCK)
        self._branch_at[image, slot] = branch
        seen = self._branch_at[image]
        return ((seen == TRUNK) | (seen == branch[:, None])) & (torch.arange(seen.shape[1]) <= slot[:, None])

    def _attention(
        self,
        depth: int,
        sees: Tensor,
        image: Tensor,
        slot: Tensor,
        query: Tensor,
        present: Tensor | None = None,
        place: Tensor | None = None,
    ) -> Attend:
        """Over all images, or only those `present`, where each token's image has its `place`."""
        count, row = self._images if present is None else len(present), image if place is None else place
        width = sees.shape[1]
        mask = self._stored.new_zeros(count, 1, depth, 1, width)
        mask[row, 0, query, 0] = mask.new_zeros(sees.shape).masked_fill(~sees, -torch.inf)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
            stored = self._stored[layer]
            stored[0, image, :, slot], stored[1, image, :, slot] = keys.to(stored), values
            stored = stored[:, :, :, :width] if present is None else stored[:, present, :, :width]
            # Heads that share keys become further queries of one head.
            heads, size = keys.shape[1:]
            grouped = (queries * scale).to(stored).reshape(len(queries), heads, -1, size)
            spread = grouped.new_zeros(count, heads, depth, *grouped.shape[2:])
            spread[row, :, query] = grouped
            scores = (spread.flatten(2, 3) @ stored[0].mT).unflatten(2, (depth, -1)).add_(mask)
            found: Tensor = scores.softmax(dim=4).flatten(2, 3) @ stored[1]
            return found.reshape(spread.shape)[row, :, query].flatten(1, 2)

        return attend

    def _make_room(self, width: int) -> None:
        if width > (room := self._branch_at.shape[1]):
            # Recordings point into the old store, so it should seldom be outgrown.
            width += _REPLAYED_SLACK if self._model.is_replayed else _BLOCK
            self._replays = Replays(self._model.device)
            self._branch_at = functional.pad(self._branch_at, (0, width - room), value=_EMPTY)
            layers, heads, size = self._model.key_shape
            larger = torch.zeros(
                (layers, 2, self._images, heads, width, size),
                dtype=self._model.precision,
                device=self._model.device,
            )
            if room:
                larger[..., :room, :] = self._stored
            self._stored = larger
