"""Which candidate becomes a paragraph's next sentence."""

import re
from collections.abc import Sequence

from paragen_core.families.pretrained.checking import Checker, claims_in
from paragen_core.families.pretrained.config.generate import BeliefConfig
from paragen_core.families.pretrained.drafting import Candidate
from paragen_core.text.faults import content_of, contradicts, is_broken
from paragen_core.text.sentences import only_words, split_sentences
from paragen_core.text.things import things_in
from paragen_core.text.word_classes import COLOURS

_WORTH = {"new": 0.15, "col": 0.35, "agree": 1.0, "novel": 0.2}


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
    worth = candidate.log_probability / len(candidate.tokens)
    if english:
        draft = candidate.draft
        known = [thing for sentence in draft.sentences for thing in things_in(sentence)]
        things = things_in(candidate.text)
        worth += _WORTH["new"] * min(2, len({t.head for t in things} - {t.head for t in known}))
        worth += _WORTH["col"] * min(
            2, len({t.head for t in things if t.colours} - {t.head for t in known if t.colours})
        )
        said = set().union(*map(content_of, draft.sentences))
        fresh = content_of(candidate.text) - said
        others = [content_of(c.text) for c in draft.candidates if c is not candidate]
        worth += (
            _WORTH["agree"]
            * sum(min(3, sum(w in o for o in others)) / 3 for w in fresh)
            / len(candidate.tokens)
        )
        worth += _WORTH["novel"] * len(fresh) / max(1, len(content_of(candidate.text)))
    return worth


def choose(
    groups: Sequence[Sequence[Candidate]], english: bool, checker: Checker | None, least: BeliefConfig
) -> list[Candidate | None]:
    """The best that reads well and is borne out. Only as many are checked as it takes to find it."""
    ranked = [
        sorted((c for c in group if _reads_well(c, english)), key=lambda c: -_worth(c, english))
        for group in groups
    ]
    if checker:
        # That something is absent cannot be checked, and is seldom more than padding.
        ranked = [[c for c in group if not _DENIAL.search(c.text)] for group in ranked]
    waiting = [group for group in ranked if group]
    while checker and waiting:
        claims = [[(group[0].draft.place, claim) for claim in claims_in(group[0].text)] for group in waiting]
        checker.ask(claim for some in claims for claim in some)
        refused = []
        for group, some in zip(waiting, claims, strict=True):
            if false := [c for image, c in some if checker.belief(image, c) < getattr(least, c.kind)]:
                group.pop(0).draft.avoided.update(noun for claim in false for noun in claim.nouns)
                refused.append(group)
        waiting = [group for group in refused if group]
    return [group[0] if group else None for group in ranked]
