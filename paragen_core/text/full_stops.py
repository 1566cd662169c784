"""What Unicode's rules leave to each language: which dots end a sentence, and which marks lie within a word.

Each function gives a text of the same length, in which ICU finds the right places to cut.
"""

import regex

_LETTER = r"[\p{Lu}\p{Ll}]"
_ALONE = r"(?<![\w'])"
# After an initial or an abbreviation, a capital starts a name or a German noun, unless it is one of these.
_OPENERS = (
    "A|An|The|There|This|These|That|It|Its|He|She|They|His|Her|Their|We|I|In|On|At|Behind|Next|One|Two|Some"
    "|Der|Die|Das|Ein|Eine|Er|Es|Sie|Im|Am|Auf|Links|Rechts|Dahinter|Daneben|Le|La|Les|Il|Elle|Un|Une|Una|El"
)
_OPENER = rf"""\ ?["'(\u201c\u201e]?(?:{_OPENERS})\b"""
_NEVER_LAST = (
    r"(?i:mrs?|ms|dr|prof|mt|vs|approx|e\.g|i\.e|z\.\ ?b|d\.\ ?h|nr|bzw|vgl|ggf|evtl|inkl|sog|mme|mlle|sra"
    r"|dott|p\.\ e[xj])|St|Hr|Fr|Sig|ca"
)
_MAYBE_LAST = r"(?i:st|ave|blvd|rd|jr|sr|etc|inc|ltd|oz|lbs?|ft|usw|str|ecc)"
_ORDINAL = r"(?i:am|im|vom|zum|zur|beim|ins|de[mnrs]|die|das)\ \d{1,3}"
_DOT = regex.compile(
    rf"""
      (?P<pause> \.{{3,}} | … )
    | (?P<within> \. (?: (?<=\d\.)(?=\d)
        | (?<=\w\.)(?=(?:com|org|net|gov|edu)\b) | (?<=\bwww\.(?:[\w-]{{1,60}}\.)?)(?=[a-z\d])
        | (?<={_ALONE}{_LETTER}\.)(?={_LETTER}\b|\ {_LETTER}\.|\ e[xj]\.)
        | (?<={_ALONE}(?:{_NEVER_LAST})\.) | (?<=\b[Nn]o\.)(?=\ ?\d)
        | (?<={_ALONE}\p{{Lu}}\.)(?=\ \p{{Lu}})(?!{_OPENER}) ) )
    | (?P<short> \.(?!\.) (?<={_ALONE}(?:{_LETTER}\.\ ?{_LETTER}|{_MAYBE_LAST}|{_ORDINAL})\.) )
    | (?P<cry> [!?](?=["\u201c\u201d]\ \p{{Ll}}) )
    | (?P<stop> [.\uff0e] | (?<=[\p{{Thai}}\p{{Lao}}])\ (?=[\p{{Thai}}\p{{Lao}}]) )
    """,
    regex.VERBOSE,
)
_NEW_SENTENCE = {"pause": regex.compile(r""" ?["'(\u201c]?\p{Lu}"""), "short": regex.compile(_OPENER)}
_JOINER = regex.compile(r"(?<=\w)['&-](?=\w)|(?<=\d)[:/](?=\d)|(?<=s)'(?!\w)(?<!(?<!\w)'[^']{1,80}')")


def with_plain_stops(text: str) -> str:
    """People leave out the space or the capital after a stop, and Unicode asks for neither after "!"."""

    def plain(match: regex.Match[str]) -> str:
        rule = _NEW_SENTENCE.get(match.lastgroup or "")
        ends = rule.match(text, match.end()) if rule else match.lastgroup == "stop"
        return ("!" if ends else "_") * len(match[0])

    return _DOT.sub(plain, text)


def with_whole_words(text: str) -> str:
    """Unicode's rules never cut at "_", so it stands in for the marks of t.v., 3.5-inch and kids'."""

    def plain(match: regex.Match[str]) -> str:
        return ("_" if match.lastgroup in ("within", "short") else "!") * len(match[0])

    return _JOINER.sub("_", _DOT.sub(plain, text))
