"""The chance that a sentence is false, by a logistic regression. docs/best.md says how it was fitted."""

import math
import re
from collections.abc import Iterable

from paragen_core.families.pretrained.checking import Checker, claim_of_all, claims_in
from paragen_core.families.pretrained.drafts import Candidate
from paragen_core.families.pretrained.prose import count_words

_COUNTING, _FURTHER = re.compile(r"\b(two|three|four)\b"), re.compile(r"\b(other|another|also)\b")
"""A small model counts badly, and goes on with further things of a kind that it has named."""
_HOPED_WHOLE, _HOPED_COLOUR = 0.8, 0.7
"""Usual answers, which stand in until the checker is asked."""


def ask_about(candidates: Iterable[Candidate], checker: Checker) -> None:
    checker.ask(
        (candidate.draft.place, claim)
        for candidate in candidates
        for claim in (claim_of_all(candidate.text), *claims_in(candidate.text))
        if claim.kind in ("sentence", "colour")
    )


def log_odds(candidate: Candidate, checker: Checker) -> float:
    draft, claims = candidate.draft, claims_in(candidate.text)
    things = [draft.expected.evidence(c.spellings) for c in claims if c.kind == "thing" and draft.expected]
    colours = [checker.belief(draft.place, c, _HOPED_COLOUR) for c in claims if c.kind == "colour"]
    whole = checker.belief(draft.place, claim_of_all(candidate.text), _HOPED_WHOLE)
    signs, surest = checker.calibration.signs, checker.calibration.surest
    whole = min(max(whole, 1 - surest), surest)
    return (
        signs.base
        + signs.likelihood * candidate.log_probability
        + signs.evidence * min(things, default=2)
        + signs.whole * math.log(whole / (1 - whole))
        + signs.colour * sum(math.log(belief + 0.02) for belief in colours)
        + signs.counting * bool(_COUNTING.search(candidate.text))
        + signs.further * bool(_FURTHER.search(candidate.text))
    )


def doubt(candidate: Candidate, checker: Checker) -> float:
    """The chance of a false claim in ten such words, so that a long sentence is no worse for its length."""
    truth = 1 / (1 + math.exp(-log_odds(candidate, checker)))
    return 1 - math.pow(truth, 10 / max(1, count_words(candidate.text)))
