"""Slips of a small language model, which no picture could make true and its likelihood does not show."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, takewhile

from paragen_core.text.things import noun_phrases
from paragen_core.text.word_classes import COLOURS, SETS_APART, WEARING, Kind, Word, listed, words_of

_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_DOUBLED = re.compile(
    r"\b(?!(?:more|again|on|over|round)\b)([a-z]+)(?:(?:,| and|, and) \1\b(?! [a-z]|-)|[ -]covered \1\b)"
)
_ON_ITSELF = re.compile(r"(?i)\b([a-z]+) (?:on|in|of|behind|near|next to|above|under) the \1\b(?! [a-z])")
_IDIOM = re.compile(r"\b([a-z]+) (?:by|to|in|after) \1\b")
_WRONG_ARTICLE = re.compile(r"(?:^A|\ba)(?: (?!eu|ewe|on[ec])[aeio]|n [bcdfgjklmnpqrstvwyz])[a-z]")
_NOT_WORN = listed(
    "racket racquet bat ball pole stick board surfboard snowboard skateboard frisbee kite umbrella phone "
    "bike bicycle motorcycle horse sign arm leg hand face"
)
_LINKS = frozenset(("and", ","))
Phrase = Sequence[Word]


def is_senseless(sentence: str) -> bool:
    """As in "leaves on the leaves", "foamy and foamy", "wearing a racket" or "a orange". Quotes may be."""
    own = _IDIOM.sub("so", _QUOTED.sub("it", sentence))
    words = words_of(own)
    phrases, worn = _phrases(words), [phrase[-1].stem for phrase in _worn(words)]
    return bool(
        _DOUBLED.search(own)
        or _ON_ITSELF.search(own)
        or _WRONG_ARTICLE.search(own)
        or any(map(_stutters, phrases))
        or _names_twice(words, phrases)
        or _wears_twice(words, worn)
        or not _NOT_WORN.isdisjoint(worn)
    )


def _phrases(words: Phrase) -> list[Phrase]:
    return [words[start:end] for start, end in noun_phrases(words) if start < end]


def _stutters(phrase: Phrase) -> bool:
    """As in "two dog dogs"."""
    stems = [word.stem for word in phrase if word.kind in (Kind.NOUN, Kind.MODIFIER)]
    return len(set(stems)) < len(stems)


def _wears_twice(words: Phrase, worn: Sequence[str]) -> bool:
    """One person does not wear two shirts."""
    # The tagger takes "t-shirt" for an adjective.
    clothes = [*worn, *(word.text for word in words if word.text == "t-shirt")]
    return sum(word.text in WEARING for word in words) == 1 and len(set(clothes)) < len(clothes)


def _names_twice(words: Phrase, phrases: Sequence[Phrase]) -> bool:
    """Unless they are told apart, as in "a red bus passes a blue bus"."""
    return SETS_APART.isdisjoint(word.text for word in words) and any(
        one[-1].stem == other[-1].stem and not _differ(one, other) for one, other in combinations(phrases, 2)
    )


def _differ(one: Phrase, other: Phrase) -> bool:
    first, second = (
        {COLOURS.get(word.text, word.text) for word in phrase[:-1] if word.kind is not Kind.DETERMINER}
        for phrase in (one, other)
    )
    return bool(first - second and second - first)


def _worn(words: Phrase) -> Iterator[Phrase]:
    for place, word in enumerate(words):
        if word.text in WEARING:
            clothes = list(takewhile(_goes_on_a_list, words[place + 1 :]))
            # The last may be the subject of a new clause: "wearing a hat and his board is blue".
            has_verb = any(w.kind is Kind.VERB for w in words[place + 1 + len(clothes) :][:1])
            found = _phrases(clothes)
            yield from found[:-1] if has_verb and len(found) > 1 and clothes[-1].kind is Kind.NOUN else found


def _goes_on_a_list(word: Word) -> bool:
    return word.kind in (Kind.NOUN, Kind.MODIFIER, Kind.DETERMINER) or word.text in _LINKS
