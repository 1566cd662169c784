"""What a sentence says, roughly, so that a paragraph does not repeat, contradict or invent."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from paragen_core.text.function_words import FUNCTION_WORDS
from paragen_core.text.sentences import only_words
from paragen_core.text.tagging import ADJECTIVE, NOUN, VERB, singular, tag

_EMPTY = FUNCTION_WORDS | {"color", "colour"}


@dataclass(frozen=True)
class Claim:
    content: Set[str]
    """Its nouns, verbs and adjectives."""
    things: Set[str]
    described: Set[str]
    """The things that get an adjective."""

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations_with_replacement(sorted(self.things), 2))


@lru_cache(maxsize=2**17)
def claim_of(sentence: tuple[str, ...]) -> Claim:
    words = only_words([sentence])
    tagged = [
        (singular(word) if part == "NNS" else word, "" if word in _EMPTY else part[:2])
        for word, part in zip(words, tag(words), strict=True)
    ]
    things, described, waiting = list[str](), set[str](), False
    for (word, part), (_, following) in zip(tagged, [*tagged[1:], ("", "")], strict=False):
        waiting |= part == ADJECTIVE
        # Of "tennis court", the thing is the court.
        if part == NOUN and following != NOUN:
            things.append(word)
            described |= {word} if waiting else set()
            waiting = False
    # An adjective that no noun follows is about the subject.
    described.update(things[:waiting])
    return Claim({word for word, part in tagged if part in (NOUN, VERB, ADJECTIVE)}, set(things), described)


def faults(claims: Sequence[Claim], known: Iterable[Claim]) -> NDArray[np.bool_]:
    """Two claims clash if one says no more than the other, they name the same things, or both describe one.

    On the diagonal: a claim names things that none of the `known` claims names together.
    """
    content, things = _within([c.content for c in claims]), _within([c.things for c in claims])
    found: NDArray[np.bool_] = (
        content | content.T | things & things.T | (_shared([c.described for c in claims]) > 0)
    )
    seen = {pair for claim in known for pair in claim.pairs}
    np.fill_diagonal(found, [not seen.issuperset(claim.pairs) for claim in claims])
    return found


def _within(sets: Sequence[Set[str]]) -> NDArray[np.bool_]:
    """Whether each set has members, and all of them are in each other set."""
    shared = _shared(sets)
    within: NDArray[np.bool_] = (shared > 0) & (shared == shared.diagonal()[:, None])
    return within


def _shared(sets: Sequence[Set[str]]) -> NDArray[np.float32]:
    columns = {word: column for column, word in enumerate({word for one in sets for word in one})}
    members = np.zeros((len(sets), len(columns)), np.float32)
    for row, one in enumerate(sets):
        members[row, [columns[word] for word in one]] = 1
    return members @ members.T
