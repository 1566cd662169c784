"""The word rules of models stored by 0.1.0 and 0.2.0. Frozen, so that those write what they wrote."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from paragen_core.text.sentences import Sentence, has_words, one_line

# Combining marks and emoji modifiers are not \w, but belong to the character before them.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u200d\ufe0f\U0001f3fb-\U0001f3ff"
_LETTERS = rf"\w[\w{_MARKS}]*"
# After an initial or an abbreviation, a capital starts a name unless it is one of these.
_OPENERS = (
    "A|An|The|There|This|These|That|It|Its|He|She|They|His|Her|Their|We|I|In|On|At|Behind|Next|One|Two|Some"
)
_TOKEN = re.compile(
    rf"""
      (?P<title>  (?:mr|mrs|ms|dr|prof|mt|vs|approx|e\.g|i\.e)\. | no\.(?=\ ?\d) | (?-i:St)\.
                | (?-i:[A-Z]\.(?=\ [A-Z])(?!\ (?:{_OPENERS})\b)) )
    | (?P<short>  (?:[a-z]\.){{2,}}(?:[a-z]\b)? | [a-z]\.[a-z]\b
                | (?:st|ave|blvd|rd|jr|sr|etc|inc|ltd|oz|lbs?|ft)\.(?!\.) )
    | (?P<word>   (?:www\.)?\w+\.(?-i:com|org|net|gov|edu)\b | \d+(?:[.,:/]\d+)+\w*
                | {_LETTERS}(?:['&-]{_LETTERS})* )
    | (?P<pause>  \.{{3,}} | … )
    | (?P<stop>   [.!?。]+ )
    | (?P<mark>   \S[{_MARKS}]* )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)\u2019(?=\w)")
_CLOSERS = "\"')]\u201d\u2019"
_NEW_SENTENCE = {
    "pause": re.compile(r""" ?["'(\u201c]?[A-Z]"""),
    "short": re.compile(rf""" ?["'(\u201c]?(?:{_OPENERS})\b"""),
    # A quoted cry, as in: he said "Stop!" and left.
    "stop": re.compile(r"""(?!(?<=[!?])["\u201d] [a-z])"""),
}


def split_sentences(text: str) -> list[Sentence]:
    """Lower-case tokens by sentence. A final full stop is dropped, since the END token stands for it."""
    text = _CURLY_APOSTROPHE.sub("'", one_line(unicodedata.normalize("NFC", text)))
    sentences: list[Sentence] = [[]]
    ended_at = None
    for match in _TOKEN.finditer(text):
        token, kind = match.group().lower(), match.lastgroup
        if ended_at == match.start() and token in _CLOSERS:
            sentences[-2].append(token)
            ended_at = match.end()
            continue
        if kind != "stop":
            sentences[-1].append("..." if kind == "pause" else token)
        elif token[-1] in "!?":
            sentences[-1].append(token[-1])
        may_end = kind != "short" or token.endswith(".")
        if kind in _NEW_SENTENCE and may_end and _NEW_SENTENCE[kind].match(text, match.end()):
            sentences.append([])
            ended_at = match.end()
    return _without_bare_marks(sentences)


def _without_bare_marks(sentences: Iterable[Sentence]) -> list[Sentence]:
    """An emoji or a stray quote after a stop is no sentence: it joins its neighbour."""
    joined: list[Sentence] = []
    for sentence in filter(None, sentences):
        if joined and not (has_words("".join(sentence)) and has_words("".join(joined[-1]))):
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined


def to_prose(sentences: Iterable[Sequence[str]]) -> str:
    return " ".join(_sentence_to_prose(sentence) for sentence in sentences if sentence)


def _sentence_to_prose(tokens: Sequence[str]) -> str:
    text = " ".join("I" + token[1:] if token.partition("'")[0] == "i" else token for token in tokens)
    text = re.sub(r'" (.*?) "', r'"\1"', text)
    text = re.sub(r" (?=[,;:!?%)\]\u201d/]|\.\.\.)|(?<=[(\[$#\u201c/]) ", "", text).strip(",;: ")
    text = re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)
    return text if text.rstrip(_CLOSERS).endswith((".", "!", "?")) else f"{text}."
