"""The things that an English sentence names, each with the colours and the count that it gives them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

from paragen_core.text.word_classes import COLOURS, COPULAS, NUMBERS, Kind, Word, listed, words_of

UNCHECKABLE = listed(
    # The picture itself, and places in it
    "picture photo photograph image scene shot view frame background foreground distance side left right top "
    "bottom middle center centre front back rear corner edge end part area section portion direction way "
    "half rest row line spot place surface outside inside point tip level space patch angle "
    # Amounts, and words that stand for another noun
    "group bunch lot couple pair number set piece pile stack variety kind type sort bit amount assortment "
    "hundred dozen one other thing item object something someone "
    "anything everything nothing nobody slice structure "
    # Qualities
    "color colour shade shape size style design pattern look appearance detail motion air day daytime time "
    "weather moment position process focus year name night daylight overcast round story"
)
"""Nouns that name nothing which could be looked for in an image."""
_NEGATIONS = listed("no not without never nor isn't aren't doesn't don't cannot can't")
_DEFINITE = listed("the this these those his her its their both")
_HEDGES = listed("very light dark bright pale deep all mostly also both painted colored coloured a and or ,")


@dataclass(frozen=True)
class Thing:
    name: str
    """A noun or a compound, in the singular: "tennis court"."""
    colours: tuple[str, ...] = ()
    """Basic colours, in alphabetical order. Silver counts as gray, tan as brown, and so on."""
    count: int | None = None
    """Only where a number from two up is given: "a man" and "one man" leave room for more."""
    plural: bool = False
    definite: bool = False
    """Whether it is spoken of as known: "the bus", "his hat"."""

    @property
    def head(self) -> str:
        return self.name.rpartition(" ")[2]


@lru_cache(maxsize=2**18)  # scoring passes over all of a split's sentences several times
def things_in(sentence: str) -> tuple[Thing, ...]:
    """In the order of the sentence. What it denies, as in "no clouds", is left out."""
    words = words_of(sentence)
    things: list[Thing] = []
    subject, has_verb, denied, position = 0, False, False, 0
    for start, end in noun_phrases(words):
        for index in range(position, start):
            word = words[index]
            denied = (denied or word.text in _NEGATIONS) and word.text != "only"
            if word.text in COPULAS and (colours := _colours_said(words[index + 1 : start])):
                owner = len(things) - 1 if words[index - 1].text in ("that", "which") else subject
                if 0 <= owner < len(things):
                    things[owner] = replace(things[owner], colours=_sorted(*things[owner].colours, *colours))
            has_verb |= word.kind is Kind.VERB
            if has_verb and index == start - 1 and word.text in (",", ";", "and", "but", "while"):
                subject, has_verb, denied = len(things), False, False
        if start == end:
            break
        # The subject comes after an owner, and after an opening such as "in the kitchen,".
        after_opening = words[0].kind is Kind.OTHER and (start == position or words[start - 1].text == ",")
        after_owner = (
            subject == len(things) - 1 and start == position and words[start - 1].text.endswith("'s")
        )
        if not has_verb and (after_opening or after_owner):
            subject = len(things)
        if not denied:
            things += _thing(words[start:end])
        position = end
    return tuple(things)


def loose_colours(sentence: str) -> tuple[str, ...]:
    """The colours that it gives to no thing of `things_in`, as in "a man in black"."""
    words = takewhile(lambda word: word.text not in _NEGATIONS, words_of(sentence))
    said = {COLOURS[word.text] for word in words if word.text in COLOURS and word.kind is not Kind.NOUN}
    return _sorted(*said.difference(*(thing.colours for thing in things_in(sentence))))


def _sorted(*colours: str) -> tuple[str, ...]:
    return tuple(sorted(set(colours)))


def _colours_said(predicate: Sequence[Word]) -> list[str]:
    colours = []
    for word in predicate:
        if word.text in COLOURS:
            colours.append(COLOURS[word.text])
        elif word.text not in _HEDGES and word.kind is not Kind.MODIFIER:
            break
    return colours


def noun_phrases(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, and lastly an empty one at the end of the sentence."""
    kinds = [word.kind for word in words]
    floor = 0
    for end in range(1, len(words) + 1):
        goes_on = kinds[end : end + 1] == [Kind.NOUN] and not words[end - 1].text.endswith("'s")
        if kinds[end - 1] is not Kind.NOUN or goes_on:
            continue
        start = end - 1
        while start > floor and kinds[start] is not Kind.DETERMINER:
            joins = words[start - 1].text in ("and", ",") and kinds[start] is Kind.MODIFIER
            before = start - 1 - joins - (joins and words[start - 2].text == ",")
            allowed = (Kind.MODIFIER,) if joins else (Kind.MODIFIER, Kind.DETERMINER, Kind.NOUN)
            if before < floor or kinds[before] not in allowed:
                break
            start = before
        yield start, end
        floor = end
    yield len(words), len(words)


def _thing(phrase: Sequence[Word]) -> Iterator[Thing]:
    *before, head = phrase
    if head.stem in UNCHECKABLE or phrase[0].text in _NEGATIONS:
        return
    compound = [word.text for word in before[-1:] if word.kind is Kind.NOUN]
    yield Thing(
        name=" ".join([*compound, head.stem]),
        colours=_sorted(*(COLOURS[word.text] for word in before if word.text in COLOURS)),
        count=next((NUMBERS[word.text] for word in before if word.text in NUMBERS and head.plural), None),
        plural=head.plural,
        definite=phrase[0].text in _DEFINITE,
    )
