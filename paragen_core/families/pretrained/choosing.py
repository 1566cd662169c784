"""Which candidate becomes a paragraph's next sentence."""

import re
from collections.abc import Sequence

from paragen_core.families.pretrained.checking import Checker, false_claims
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafts import Candidate
from paragen_core.text.faults import colours_again, content_of, contradicts, is_broken
from paragen_core.text.sentences import only_words, split_sentences
from paragen_core.text.things import things_in
from paragen_core.text.word_classes import COLOURS

# What these add to a candidate's mean log-probability.
_NEW_THING, _NEW_COLOUR, _NEW_SHARE, _EXPECTED = 0.15, 0.35, 0.2, 1.5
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
    """The best that reads well and is borne out. Only as many are checked as it takes to find it."""
    ranked = [
        sorted((c for c in group if _reads_well(c, english)), key=lambda c: -_worth(c, english))
        for group in groups
    ]
    if english and config.colours_once:
        ranked = [[c for c in group if not colours_again(c.text, c.draft.sentences)] for group in ranked]
    if checker:
        # That something is absent cannot be checked, and is seldom more than padding.
        ranked = [[c for c in group if not _DENIAL.search(c.text)] for group in ranked]
    waiting = [group for group in ranked if group]
    while checker and waiting:
        refused = []
        for group, false in zip(
            waiting, false_claims([g[0] for g in waiting], checker, config.least_belief), strict=True
        ):
            if false:
                group.pop(0).draft.avoided.update(noun for claim in false for noun in claim.nouns)
                refused.append(group)
        waiting = [group for group in refused if group]
    return [group[0] if group else None for group in ranked]
