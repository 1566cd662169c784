"""Which candidate becomes a paragraph's next sentence."""

import re
from collections.abc import Sequence

from paragen_core.families.pretrained.checking import Checker, false_claims
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.doubting import ask_about, doubt
from paragen_core.families.pretrained.drafts import Candidate
from paragen_core.text.faults import colours_again, content_of, contradicts, is_broken, pads
from paragen_core.text.nonsense import is_senseless
from paragen_core.text.sentences import only_words, split_sentences
from paragen_core.text.things import things_in
from paragen_core.text.word_classes import COLOURS

# What these add to a candidate's mean log-probability.
_NEW_THING, _NEW_COLOUR, _NEW_SHARE, _EXPECTED = 0.15, 0.35, 0.2, 1.5
_A_TOKEN, _LONG_ENOUGH = 0.012, 14
"""Each token up to this many excuses this much doubt. The safest sentences are short, and read as a list."""
_LEAST_WORDS = 20
"""Doubt ends no paragraph sooner."""
_WITNESSES = 3
"""A new word counts in full once this many other candidates have used it."""


_COLOUR = f"(?:{'|'.join(COLOURS)})"
_COLOURED_TWICE = re.compile(rf"The {_COLOUR} (?:and \w+ )?\w+ (?:is|are) {_COLOUR}\b")
_DENIAL = re.compile(r"\b(?:no|not|nobody|nothing)\b|n't\b", re.IGNORECASE)


def _four_grams(sentences: Sequence[str]) -> list[tuple[str, ...]]:
    words = only_words(split_sentences(" ".join(sentences)))
    return list(zip(words, words[1:], words[2:], words[3:], strict=False))


def _reads_well(candidate: Candidate, english: bool) -> bool:
    text, earlier = candidate.text, candidate.draft.sentences
    if not candidate.is_whole or text in earlier:
        return False
    runs = _four_grams([text])
    if len(set(runs).difference(_four_grams(earlier))) < len(runs):
        return False
    if not english:
        return True
    adds_nothing = content_of(text) <= set().union(*map(content_of, earlier))
    return not (is_broken(text) or adds_nothing or contradicts(text, earlier) or _COLOURED_TWICE.match(text))


def _worth(candidate: Candidate, english: bool) -> float:
    """A likely sentence is worth more if it says something new, above all what other candidates say too."""
    likelihood = candidate.log_probability / len(candidate.tokens)
    if not english:
        return likelihood
    draft, things, content = candidate.draft, things_in(candidate.text), content_of(candidate.text)
    known = [thing for sentence in draft.sentences for thing in things_in(sentence)]
    named = {t.head for t in things} - {t.head for t in known}
    coloured = {t.head for t in things if t.colours} - {t.head for t in known if t.colours}
    fresh = content.difference(*map(content_of, draft.sentences))
    others = [content_of(other.text) for other in draft.candidates if other is not candidate]
    agreement = sum(min(_WITNESSES, sum(word in other for other in others)) for word in fresh) / _WITNESSES
    news = _NEW_THING * min(2, len(named)) + _NEW_COLOUR * min(2, len(coloured))
    if draft.expected:
        news += _EXPECTED * draft.expected.gain({*candidate.tokens} - {*draft.tokens}) / len(candidate.tokens)
    return likelihood + news + agreement / len(candidate.tokens) + _NEW_SHARE * len(fresh) / len(content)


def choose(
    groups: Sequence[Sequence[Candidate]], english: bool, checker: Checker | None, config: ChoosingConfig
) -> list[Candidate | None]:
    """The best that reads well and is borne out."""
    worths = [
        {c: _worth(c, english) for c in group if _is_fit(c, english, checker, config)} for group in groups
    ]
    if checker:
        return _borne_out(worths, checker, config)
    return [max(worth, key=worth.__getitem__, default=None) for worth in worths]


def _is_fit(candidate: Candidate, english: bool, checker: Checker | None, config: ChoosingConfig) -> bool:
    # That something is absent cannot be checked, and is seldom more than padding.
    if not _reads_well(candidate, english) or (checker and _DENIAL.search(candidate.text)):
        return False
    text, earlier = candidate.text, candidate.draft.sentences
    return not english or not (
        (config.colours_once and colours_again(text, earlier))
        or (config.unpadded and pads(text, earlier))
        or (config.sensible and is_senseless(text))
    )


def _borne_out(
    worths: Sequence[dict[Candidate, float]], checker: Checker, config: ChoosingConfig
) -> list[Candidate | None]:
    """The leader of each group is checked, until one that has been checked still leads."""
    checked: set[Candidate] = set()
    while True:
        leaders = [_leader(worth, checker, config) for worth in worths]
        waiting = {c: worth for c, worth in zip(leaders, worths, strict=True) if c and c not in checked}
        if not waiting:
            return leaders
        checked.update(waiting)
        verdicts = false_claims(list(waiting), checker, config.least_belief)
        for (candidate, worth), false in zip(waiting.items(), verdicts, strict=True):
            if false:
                candidate.draft.avoided.update(noun for claim in false for noun in claim.nouns)
                del worth[candidate]
        if config.caution or config.most_doubt < 1:
            ask_about((candidate for candidate, worth in waiting.items() if candidate in worth), checker)


def _leader(worths: dict[Candidate, float], checker: Checker, config: ChoosingConfig) -> Candidate | None:
    doubts = {candidate: doubt(candidate, checker) for candidate in worths}
    sure = [c for c in worths if doubts[c] <= config.most_doubt or c.draft.words < _LEAST_WORDS]
    return max(
        sure,
        key=lambda c: worths[c] - config.caution * (doubts[c] - _A_TOKEN * min(_LONG_ENOUGH, len(c.tokens))),
        default=None,
    )
