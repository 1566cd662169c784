"""What makes an English sentence hard to read: it is broken, or restates or contradicts an earlier one."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from paragen_core.text.function_words import CANNOT_END
from paragen_core.text.things import UNCHECKABLE, Thing, things_in
from paragen_core.text.word_classes import (
    ARTICLES,
    COLOURS,
    COPULAS,
    SETS_APART,
    WEARING,
    Kind,
    listed,
    singular,
    words_of,
)

_SAY_NOTHING = listed(
    "a an the and or but of to with in on at by for from into onto as is are was were be been being has have "
    "there here this that these those it its it's they them their which who also very some can seen see "
    "visible shown shows appears seems located picture photo photograph image color colour colored coloured"
)
_PERSONS = {"he": "man", "his": "man", "him": "man", "she": "woman", "her": "woman"}
_NOT_AFTER_ARTICLE = CANNOT_END | {"on", "it", "there", ","}
_FURTHER = frozenset(("other", "another", "second", "third", "more"))
_VAGUE = UNCHECKABLE | listed(
    "behind next near above around many several few all large small big little taken"
)


@lru_cache(maxsize=2**18)  # scoring passes over all of a split's sentences several times
def content_of(sentence: str) -> frozenset[str]:
    """The words that carry its meaning, without their endings."""
    texts = [word.text for word in words_of(sentence) if word.text[0].isalnum()]
    return frozenset(_root(text) for text in texts if text not in _SAY_NOTHING)


def _root(text: str) -> str:
    root = _PERSONS.get(text) or COLOURS.get(text) or singular(text.removesuffix("'s"))
    if len(root) > 5 and root.endswith("ing"):
        root = root[:-4] if root[-4] == root[-5] and root[-4] not in "ls" else root[:-3]
    return root.removesuffix("e") if len(root) > 3 else root


@cache
def _vague_roots() -> frozenset[str]:
    return frozenset(map(_root, _VAGUE))


def is_unfinished(sentence: str) -> bool:
    """Whether it ends on a word such as "the" or "with", or on "holding the white"."""
    texts = [word.text for word in words_of(sentence) if word.text[0].isalnum()]
    return bool(texts) and (texts[-1] in CANNOT_END or _lacks_noun(texts, len(texts)))


def is_broken(sentence: str) -> bool:
    """Whether it is unfinished, says nothing, doubles a word, or has an article without a noun."""
    texts = [word.text for word in words_of(sentence)]
    for index, (text, following) in enumerate(pairwise(texts), 1):
        if text == following and text.isalpha() and text not in ("very", "had", "that", "so", "on", "in"):
            return True
        if text in ARTICLES and following in _NOT_AFTER_ARTICLE:
            return True
        if following in _NOT_AFTER_ARTICLE - {"and", "or", ","} and _lacks_noun(texts, index):
            return True
    return is_unfinished(sentence) or not content_of(sentence)


def _lacks_noun(texts: Sequence[str], end: int) -> bool:
    """Whether "a blue" stands before `end`. "The sky is a blue" and "an orange" are whole."""
    if end < 2 or texts[end - 2] not in ARTICLES or texts[end - 1] not in COLOURS.keys() - {"orange"}:
        return False
    return end == 2 or texts[end - 3] not in COPULAS or texts[0] == "there"


def restates(sentence: str, earlier: Sequence[str]) -> bool:
    """Whether one of the earlier sentences already says all that this one says."""
    content = content_of(sentence)
    return bool(content) and any(content <= content_of(other) for other in earlier)


def pads(sentence: str, earlier: Sequence[str]) -> bool:
    """Whether it introduces a thing again, or adds only a vague place or size to the earlier ones."""
    if not earlier:
        return False
    known = {thing.head for other in earlier for thing in things_in(other)}
    first, texts = things_in(sentence)[:1], {word.text for word in words_of(sentence)}
    if first and not first[0].definite and first[0].head in known and texts.isdisjoint(_FURTHER):
        return words_of(sentence)[0].text in ("there", "a", "an")
    return content_of(sentence) <= _vague_roots().union(*map(content_of, earlier))


def contradicts(sentence: str, earlier: Sequence[str]) -> bool:
    """Whether it gives another colour or count to a thing that can only be one named earlier."""
    if any(word.text in SETS_APART for word in words_of(sentence)):
        return False
    things = things_in(sentence)
    for thing in things:
        if not (thing.colours or thing.count):
            continue
        owner = _wearer(sentence) if not thing.definite else None
        if thing.definite and thing is things[0] and _stands_alone(sentence):
            known = _the_only(thing, earlier)
        elif owner and owner.definite and _the_only(owner, earlier):
            about = [s for s in earlier if (other := _wearer(s)) and other.name == owner.name]
            known = [other for s in about for other in things_in(s) if other.name == thing.name]
        else:
            continue
        colours = {colour for other in known for colour in other.colours}
        counts = {other.count for other in known if other.count}
        if (thing.colours and colours and colours.isdisjoint(thing.colours)) or (
            thing.count and counts and thing.count not in counts
        ):
            return True
    return False


def colours_again(sentence: str, earlier: Sequence[str]) -> bool:
    """Whether it colours a thing that has its colours, other than to point back, as in "the red bus"."""
    words, known = words_of(sentence), [thing for other in earlier for thing in things_in(other)]
    if any(word.text in SETS_APART for word in words):
        return False
    wearer = _wearer(sentence)
    if wearer and wearer.name not in {
        *(t.name for t in known),
        *(w.name for w in map(_wearer, earlier) if w),
    }:
        return False
    predicates = {b.text for a, b in pairwise(words) if a.text in COPULAS or a.text in ("and", ",")}
    for thing in things_in(sentence):
        given = {colour for other in known if other.name == thing.name for colour in other.colours}
        points_back = thing.definite and given >= set(thing.colours) and predicates.isdisjoint(COLOURS)
        if given and thing.colours and not points_back:
            return True
    return False


def _the_only(thing: Thing, earlier: Sequence[str]) -> list[Thing]:
    """Its earlier mentions, or none if they speak of several such things."""
    known = [other for sentence in earlier for other in things_in(sentence) if other.name == thing.name]
    several = any(other.plural != thing.plural for other in known) or any(not o.definite for o in known[1:])
    return [] if several else known


def _stands_alone(sentence: str) -> bool:
    """Whether the verb follows the first noun. "The wall behind the tub" may be another wall."""
    words = words_of(sentence)
    after = (b for a, b in pairwise(words) if a.kind is Kind.NOUN and b.kind is not Kind.NOUN)
    return next(after, words[0]).kind is Kind.VERB


def _wearer(sentence: str) -> Thing | None:
    words = words_of(sentence)
    if not any(word.text in WEARING for word in words):
        return None
    if words[0].text in _PERSONS:
        return Thing(_PERSONS[words[0].text], definite=True)
    things = things_in(sentence)
    return things[0] if things and not things[0].plural and _stands_alone(sentence) else None
