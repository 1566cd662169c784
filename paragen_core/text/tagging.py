"""Parts of speech, as Penn Treebank tags, from TextBlob's tagger. It needs no download."""

import warnings
from collections.abc import Sequence

NOUN, VERB, ADJECTIVE, PRONOUN = "NN", "VB", "JJ", "PRP"
"""What the tags of these classes begin with."""


def tag(words: Sequence[str]) -> list[str]:
    from textblob.en import parser

    # TextBlob leaves its lexicon's files for the garbage collector to close.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ResourceWarning)
        return [part for _, part in parser.find_tags(list(words))]


def singular(plural: str) -> str:
    from textblob.en.inflect import singularize

    return str(singularize(plural))
