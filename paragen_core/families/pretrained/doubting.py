"""The chance that a sentence is false, by a logistic regression. docs/best.md says how it was fitted."""

import math
import re
from collections.abc import Iterable

from paragen_core.families.pretrained.checking import Checker, claim_of_all, claims_in
from paragen_core.families.pretrained.drafts import Candidate
from paragen_core.families.pretrained.prose import count_words

# What each adds to the log odds of truth.
_BASE, _LIKELIHOOD, _EVIDENCE, _WHOLE, _COLOUR = 1.94, 0.17, 0.15, 0.4, 0.5
_GUESSES = {re.compile(r"\b(two|three|four)\b"): -0.87, re.compile(r"\b(other|another|also)\b"): -0.86}
"""A small model counts badly, and goes on with further things of a kind that it has named."""
_SUREST = 0.88
"""A surer answer tells no more. Models differ widely in how sure they sound."""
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
    whole = min(max(whole, 1 - _SUREST), _SUREST)
    return (
        _BASE
        + _LIKELIHOOD * candidate.log_probability
        + _EVIDENCE * min(things, default=2)
        + _WHOLE * math.log(whole / (1 - whole))
        + _COLOUR * sum(math.log(belief + 0.02) for belief in colours)
        + sum(weight for words, weight in _GUESSES.items() if words.search(candidate.text))
    )


def doubt(candidate: Candidate, checker: Checker) -> float:
    """The chance of a false claim in ten such words, so that a long sentence is no worse for its length."""
    truth = 1 / (1 + math.exp(-log_odds(candidate, checker)))
    return 1 - math.pow(truth, 10 / max(1, count_words(candidate.text)))
