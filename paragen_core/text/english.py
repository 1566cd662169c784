"""Whether texts are English, which some measures need."""

import re
from collections.abc import Iterable, Sequence

import regex

# Common in English and in no other language, unlike "a", "in", "is" and "on".
_TELLING = frozenset("the and with are there this that it its it's i'm they she his have has from".split())  # noqa: SIM905
_TELLING_SHARE = 0.06
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 300, 500
_FEWEST_WORDS = 5
_CLEAR_LEAD = 10
"""In log probability. Lists of product words are near to many languages."""


def has_english_words(words: Sequence[str]) -> bool:
    return sum(word in _TELLING for word in words) > _TELLING_SHARE * len(words)


def is_mostly_latin(text: str) -> bool:
    """An ideograph or a syllable counts as two letters."""
    if text.isascii():
        return True
    others = len(regex.findall(r"[^\P{L}\p{Latin}]", text))
    others += len(regex.findall(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]", text))
    return others <= len(regex.findall(r"\p{Latin}", text))


def is_english(texts: Iterable[str]) -> bool:
    """Of the texts as a whole. Texts in Latin letters are English until they are shown not to be."""
    distinct = sorted(set(texts))
    sample = " ".join(text[:_SAMPLE_CHARACTERS] for text in distinct[:: len(distinct) // _SAMPLE_TEXTS + 1])
    if not is_mostly_latin(sample):
        return False
    words = re.findall(r"[^\W\d_][^\W\d_']+", sample.lower())
    if has_english_words(words) or len(set(words)) < _FEWEST_WORDS:
        return True
    import py3langid

    scores = dict(py3langid.rank(" ".join(dict.fromkeys(words))))
    return bool(max(scores.values()) - scores["en"] < _CLEAR_LEAD)
