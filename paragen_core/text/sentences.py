"""From prose in any script to sentences of tokens, by Unicode's rules as ICU has them, and back."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise

import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

from paragen_core.text.english import has_english_words
from paragen_core.text.full_stops import with_plain_stops, with_whole_words

Sentence = list[str]

_CURLY_APOSTROPHE = regex.compile(r"(?<=\w)\u2019(?=\w)|(?<=s)\u2019(?<!\u2018[^\u2019]{1,80}\u2019)")
_FULL_STOPS = ".。\uff0e"
_STOPS = frozenset(_FULL_STOPS + "!?\uff01\uff1f")
_IDEOGRAPHIC = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}"
_UNSPACED = rf"{_IDEOGRAPHIC}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}"
_WIDE_MARKS = r"\u3001-\u3011\uff01-\uff0f\uff1a-\uff1f"
_QUOTED = regex.compile(r"""(?|(?<!\S)(") (.*?) (")|(?<!\S)(') (.*?) (')(?!\S)|(\u201e) (.*?) (\u201c))""")
_NEEDLESS_SPACE = regex.compile(
    rf"""\ (?=[\p{{Terminal_Punctuation}}%)\]\u201d/{_WIDE_MARKS}])
    | (?<=[(\[$\#/¿¡{_WIDE_MARKS}]|(?<![^\s{_UNSPACED}])\u201c)[ ]
    | (?<=[{_UNSPACED}])\ (?=[\d\u201c{_UNSPACED}]) | (?<=[\d\u201d])\ (?=[{_UNSPACED}])""",
    regex.VERBOSE,
)
_ENDED = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Quotation_Mark} ]*$")
_ENDS_IDEOGRAPHIC = regex.compile(rf"[{_IDEOGRAPHIC}]\W*$")
_ENDS_WITHOUT_STOPS = regex.compile(r"[\p{Thai}\p{Lao}]$")
_ENGLISH_SPELLINGS = {word.lower(): word for word in ("I", "I'm", "I've", "I'll", "I'd")}


def one_line(text: str) -> str:
    """`text` with every kind of line break, and any run of spaces, as one space."""
    return " ".join(text.split())


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def ends_a_sentence(text: str) -> bool:
    return bool(_ENDED.search(text[-9:]))


def with_stop(text: str) -> str:
    """`text` as a whole sentence, unless it leads on to the next."""
    if ends_a_sentence(text) or text.endswith((":", ",", ";")) or _ENDS_WITHOUT_STOPS.search(text[-1:]):
        return text
    return text + ("。" if _ENDS_IDEOGRAPHIC.search(text[-9:]) else ".")


def only_words(sentences: Iterable[Sequence[str]]) -> list[str]:
    """Without punctuation, as the scores count them."""
    return [token for sentence in sentences for token in sentence if token[0].isalnum()]


def split_sentences(text: str) -> list[Sentence]:
    """Lower-case tokens by sentence. A final full stop is dropped, since the END token stands for it."""
    return [[token.lower() for token in sentence] for sentence in tokens_as_written(text)]


def tokens_as_written(text: str) -> list[Sentence]:
    """As `split_sentences`, with their case."""
    text = _CURLY_APOSTROPHE.sub("'", _tidy(text))
    plain = with_whole_words(text)
    return [list(_tokens(text[start:end], plain[start:end])) for start, end in _sentence_spans(text)]


def sentences_as_written(text: str) -> list[str]:
    """The sentences of `split_sentences`, with their case and punctuation."""
    text = _tidy(text)
    return [text[start:end].strip() for start, end in _sentence_spans(_CURLY_APOSTROPHE.sub("'", text))]


def _tidy(text: str) -> str:
    return one_line(unicodedata.normalize("NFC", text.encode(errors="replace").decode()))


def _spans(pieces: Iterable[str]) -> Iterator[tuple[int, int]]:
    """ICU's own offsets count an emoji twice."""
    return pairwise(accumulate(map(len, pieces), initial=0))


def _sentence_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    worded = False
    for start, end in _spans(SentenceBreaker(with_plain_stops(text), "")):
        # An emoji or a stray quote after a stop is no sentence: it joins its neighbour.
        if spans and not (worded and has_words(text[start:end])):
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
        worded = worded or has_words(text[start:end])
    return spans if text.strip(_FULL_STOPS + " ") else []


def _tokens(sentence: str, plain: str) -> Iterator[str]:
    pieces = (sentence[start:end].strip() for start, end in _spans(WordBreaker(plain, "")))
    for is_stop, run in groupby(pieces, _STOPS.__contains__):
        if not is_stop:
            yield from ("..." if piece == "…" else piece for piece in run if piece)
        elif (stops := "".join(run)).endswith("..."):
            yield "..."
        elif mark := stops.rstrip(_FULL_STOPS)[-1:]:
            yield mark


def to_prose(sentences: Iterable[Sequence[str]], spellings: Mapping[str, str] | None = None) -> str:
    """`spellings` gives words their capitals. Without it, only the English "I" gets one."""
    sentences = list(filter(None, sentences))
    if spellings is None:
        spellings = _ENGLISH_SPELLINGS if has_english_words(only_words(sentences)) else {}
    prose = " ".join(_sentence_to_prose([spellings.get(token, token) for token in s]) for s in sentences)
    return regex.sub(rf"(?<=[{_WIDE_MARKS}]\u201d?) ", "", prose)


def _sentence_to_prose(tokens: Sequence[str]) -> str:
    text = _NEEDLESS_SPACE.sub("", _QUOTED.sub(r"\1\2\3", " ".join(tokens))).strip(",;:\uff0c\u3001\u060c ")
    return with_stop(regex.sub(r"\w", lambda letter: letter[0].title(), text, count=1))
