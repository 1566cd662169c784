"""A paragraph while it is written, and the candidates for its next sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.arrays import Array
from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.expecting import Expected
from paragen_core.families.pretrained.prose import count_words

_LIKELIEST = 20
"""Words are drawn among this many."""
_GROUP = 64


@dataclass(frozen=True, slots=True)
class Outlook:
    """The likeliest next tokens, and their log-probabilities among themselves."""

    tokens: Ids
    odds: Array

    @classmethod
    def of(cls, logits: Tensor, banned: Ids) -> list[Self]:
        logits[:, banned] = -torch.inf
        if missing := -logits.shape[1] % _GROUP:
            logits = functional.pad(logits, (0, missing), value=-torch.inf)
        # They lie in the groups with the highest maxima. That is far quicker than `topk` on all.
        groups = logits.unflatten(1, (-1, _GROUP))
        best = groups.amax(dim=2).topk(min(_LIKELIEST, groups.shape[1])).indices
        places = (best[:, :, None] * _GROUP + torch.arange(_GROUP, device=best.device)).flatten(1)
        top = logits.gather(1, places).topk(_LIKELIEST)
        odds = top.values.log_softmax(dim=1).cpu().numpy()
        return list(map(cls, places.gather(1, top.indices).tolist(), odds))


@dataclass
class Draft:
    """One image's paragraph so far."""

    place: int
    chance: np.random.Generator
    expected: Expected | None
    outlook: Outlook
    stop: float = 0.0
    """The probability that it ends here."""
    sentences: list[str] = field(default_factory=list)
    tokens: Ids = field(default_factory=list)
    followers: dict[tuple[int, ...], Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """How often each token came after each pair."""
    candidates: list["Candidate"] = field(default_factory=list)
    """Of every round so far."""
    avoided: set[str] = field(default_factory=set)
    """Words that are not to be written again, since the image does not bear them out."""
    failures: int = 0
    """Rounds in a row that gave no sentence."""
    refused: Counter[tuple[int, ...]] = field(default_factory=Counter)
    """How many candidates of those rounds began with these tokens."""
    branches: Iterator[int] = field(default_factory=lambda: count(1))
    """Numbers that no branch of its context has had."""

    @property
    def words(self) -> int:
        return sum(map(count_words, self.sentences))

    def add(self, candidate: "Candidate") -> None:
        for token in candidate.tokens:
            self.followers[tuple(self.tokens[-2:])][token] += 1
            self.tokens.append(token)
        self.sentences.append(candidate.text)
        self.outlook, self.stop, self.failures = candidate.outlook, candidate.stop, 0
        self.refused.clear()

    def refuse(self, candidates: Iterable["Candidate"]) -> None:
        self.failures += 1
        self.refused.update(tuple(c.tokens[: n + 1]) for c in candidates for n in range(len(c.tokens)))


@dataclass(eq=False)
class Candidate:
    draft: Draft = field(repr=False)
    branch: int
    temperature: float
    outlook: Outlook
    tokens: Ids = field(default_factory=list)
    log_probability: float = 0.0
    text: str = ""
    is_whole: bool = False
    stop: float = 0.0
