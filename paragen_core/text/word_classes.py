"""The words of an English sentence, each with its class and its stem.

TextBlob's tagger knows only a word's commonest class, by which "bear" and "sink" are verbs. A few rules
about a word's neighbours mend that.
"""

import re
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from paragen_core.text import tagging
from paragen_core.text.sentences import split_sentences


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


BASIC_COLOURS = sorted(listed("black blue brown gray green orange pink purple red white yellow"))
COLOURS = {colour: colour for colour in BASIC_COLOURS} | {
    **dict.fromkeys(("grey", "silver"), "gray"),
    **dict.fromkeys(("tan", "beige"), "brown"),
    **dict.fromkeys(("gold", "golden"), "yellow"),
    **dict.fromkeys(("maroon", "burgundy"), "red"),
    "navy": "blue",
    "violet": "purple",
}
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
NUMBERS = {text: n for n, word in enumerate(_NUMBER_WORDS, 2) for text in (word, str(n))}
COPULAS = frozenset(("is", "are", "was", "were"))
ARTICLES = frozenset(("a", "an", "the"))
WEARING = frozenset(("wearing", "wears", "dressed"))
SETS_APART = frozenset(("other", "another", "one", "first", "second", "third", "left", "right", "also"))
_AUXILIARIES = COPULAS | {"has", "have", "be", "been", "being", "do", "does", "can", "appears", "seems"}
_DETERMINERS = ARTICLES | listed("his her its their this these those some another no both")
_PLACES = frozenset(("next", "near", "nearby", "close", "outside", "inside", "beside", "atop", "underneath"))
_SHADES = frozenset(("light", "dark", "bright", "pale", "deep"))
_PLURALS = {
    **{"people": "person", "men": "man", "women": "woman", "children": "child", "feet": "foot"},
    **{
        "teeth": "tooth",
        "geese": "goose",
        "mice": "mouse",
        "buses": "bus",
        "busses": "bus",
        "knives": "knife",
    },
    **{word: word for word in listed("pants jeans shorts glasses sunglasses clothes scissors goggles")},
    **{word: f"{word[:-3]}f" for word in listed("leaves shelves calves loaves halves scarves hooves wolves")},
    **{word: word[:-1] for word in listed("skis taxis menus cookies brownies hoodies veggies smoothies")},
}


class Kind(Enum):
    NOUN = auto()
    MODIFIER = auto()
    DETERMINER = auto()
    VERB = auto()
    OTHER = auto()


class Word(NamedTuple):
    text: str
    kind: Kind
    stem: str
    """A noun's singular. Any other word as it is."""
    plural: bool


@cache
def singular(noun: str) -> str:
    """TextBlob's own rules make "bu" of "bus" and "glafe" of "gloves"."""
    if noun in _PLURALS:
        return _PLURALS[noun]
    if len(noun) < 3 or noun.endswith(("ss", "us", "is")):
        return noun
    return re.sub(r"(?<=ch|sh|ss|to)es$|(?<=x)es$|s$", "", re.sub(r"(?<=..)ies$", "y", noun))


@cache
def _tag(word: str) -> str:
    return tagging.tag([word])[0] if word[0].isalpha() else "CD" if word[0].isdigit() else "."


@lru_cache(maxsize=2**16)
def words_of(sentence: str) -> tuple[Word, ...]:
    """In lower case, with the punctuation."""
    tokens = [token for part in split_sentences(sentence) for token in part]
    texts = [text for token in tokens for text in _colours_apart(token)]
    words: list[Word] = []
    for text, following in zip(texts, [*texts[1:], "."], strict=False):
        kind = _kind(text, words, following)
        bare = text.removesuffix("'s")
        stem = singular(bare) if kind is Kind.NOUN else text
        words.append(Word(text, kind, stem, kind is Kind.NOUN and (stem != bare or bare in _PLURALS)))
    return tuple(words)


def _colours_apart(token: str) -> list[str]:
    """Both of "blue-gray" are colours."""
    parts = token.split("-")
    return parts if all(parts) and COLOURS.keys() & parts else [token]


def _kind(text: str, before: list[Word], following: str) -> Kind:
    part, ahead = _tag(text.removesuffix("'s") or text), _tag(following)
    last = before[-1] if before else Word("", Kind.OTHER, "", False)
    noun_ahead = ahead.startswith(("NN", "JJ")) and following not in _PLACES
    if text in _DETERMINERS:
        return Kind.DETERMINER
    if text in _AUXILIARIES:
        return Kind.VERB
    if text in _PLACES:
        return Kind.OTHER
    if text in _SHADES and following in COLOURS:
        return Kind.MODIFIER
    if text == "orange" and last.text in ARTICLES and not noun_ahead and following not in ("and", ","):
        return Kind.NOUN if ahead not in ("VB", "VBP", "VBN") else Kind.MODIFIER
    if text in COLOURS or text in ("colored", "coloured") or part.startswith(("JJ", "CD")):
        return Kind.MODIFIER
    # After "is white", a phrase is not open: the adjective may be all that is said.
    said_of_subject = len(before) > 1 and before[-2].text in COPULAS and last.kind is Kind.MODIFIER
    is_open = last.kind in (Kind.DETERMINER, Kind.MODIFIER) or last.text.endswith("'s")
    is_open &= last.text not in ("this", "these", "those", "some", "both", "one", "other")
    if part in ("VBG", "VBN", "VBD"):
        if is_open and noun_ahead:
            return Kind.MODIFIER
        return Kind.NOUN if last.text in ARTICLES and part == "VBG" else Kind.VERB
    if part in ("VB", "VBP", "VBZ"):
        # "A bear", "with sinks" and "a teddy bear", but not "two men stand" or "a man stands".
        has_verb = any(word.kind is Kind.VERB for word in before) and following not in _DETERMINERS
        compound = last.kind is Kind.NOUN and not last.plural and (part != "VBZ" or has_verb)
        governed = last.text in ("of", "with", "on", "in", "wearing", "holding")
        return Kind.NOUN if (is_open and not said_of_subject) or compound or governed else Kind.VERB
    if part.startswith("NN"):
        return Kind.VERB if _acts(text, before, following) else Kind.NOUN
    return Kind.OTHER


def _acts(noun: str, before: list[Word], following: str) -> bool:
    """Whether a word that is mostly a noun is a verb here: "a man rides a horse", "a boy is skiing"."""
    if not before:
        return False
    last = before[-1]
    if noun.endswith("ing") and (last.text in COPULAS or last.kind is Kind.NOUN):
        return last.text in COPULAS or following in _DETERMINERS
    if last.text in ("he", "she", "it", "they", "who", "can"):
        return True
    if last.kind is not Kind.NOUN or last.text.endswith("'s") or last.plural == (singular(noun) != noun):
        return False
    opener = next((w.text for w in reversed(before) if w.kind not in (Kind.NOUN, Kind.MODIFIER)), "")
    return following in _DETERMINERS or (opener in ("a", "an", "another") and not last.plural)
