"""Sentences as they are written, in any script."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from paragen_core.text.sentences import only_words, sentences_as_written, split_sentences

_STOP = regex.compile(r"""\p{Sentence_Terminal}[\p{Close_Punctuation}\p{Final_Punctuation}"']*$""")
_UNSPACED = regex.compile(
    r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}--\p{Emoji}--\p{Hangul}]$", regex.V1
)
_MARKDOWN = regex.compile(r"\*\*|(?:^|: )(?:#+|\d+\.|[-*])(?: |$)")


def has_markdown(sentence: str) -> bool:
    return bool(_MARKDOWN.search(sentence))


def has_stop(sentence: str) -> bool:
    return bool(_STOP.search(sentence[-8:]))


def with_stop(sentence: str) -> str:
    if has_stop(sentence):
        return sentence
    return sentence.rstrip(",;: ") + ("。" if _UNSPACED.search(sentence) else ".")


def ends_sentence(sentence: str, longer: str) -> bool:
    """Whether `longer`, which goes on by one token, has begun another sentence."""
    return len(sentences_as_written(longer + "Word" * longer[-1].isspace())) > len(
        sentences_as_written(sentence)
    )


def pieces(sentences: Sequence[str]) -> list[str]:
    """Each with the space before it, where its script has one."""
    return [*sentences[:1], *(" " * (not _UNSPACED.search(a)) + b for a, b in pairwise(sentences))]


def joined(sentences: Sequence[str]) -> str:
    return "".join(pieces(sentences))


def count_words(text: str) -> int:
    return len(only_words(split_sentences(text)))
