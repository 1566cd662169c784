"""Asking the untrained model whether an image bears out what a sentence says.

It answers short questions better than it writes, and it has not learnt what the training paragraphs
usually say. No list of things is involved: any noun can be asked about.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import torch
from torch import Tensor

from paragen_core.families.pretrained.calibration import Calibration
from paragen_core.families.pretrained.chat import Chat, Ids
from paragen_core.families.pretrained.config.generate import BeliefConfig
from paragen_core.families.pretrained.context import Context, Piece
from paragen_core.families.pretrained.drafts import Candidate
from paragen_core.families.pretrained.expecting import Expected
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.features.subjects import Subject
from paragen_core.text.things import things_in
from paragen_core.text.word_classes import COLOURS, NUMBERS, words_of

_SETTLED = 0.011
"""Answers are seldom surer than this, either way."""
_YES_OR_NO = (("yes", "yes"), ("no", "no"))
_COLOURS = tuple(COLOURS.items())
_COUNTS = tuple((word, str(number)) for word, number in NUMBERS.items())


@dataclass(frozen=True)
class Claim:
    kind: str
    question: str
    choices: tuple[tuple[str, str], ...]
    """Each word that can answer it, and what that word means."""
    said: tuple[str, ...]
    """The meanings that the sentence gives."""
    nouns: tuple[str, ...] = ()
    """The words that cannot be written if it is false."""
    lead: str = ""
    """How the answer is made to begin."""
    spellings: frozenset[str] = frozenset()
    """Of a thing's noun."""


def claim_of_all(sentence: str) -> Claim:
    question = f"Is it true that {sentence[0].lower()}{sentence[1:].rstrip('.!?')}? Answer yes or no."
    return Claim("sentence", question, _YES_OR_NO, ("yes",))


@lru_cache(2**12)
def claims_in(sentence: str) -> tuple[Claim, ...]:
    return tuple(_claims_in(sentence))


def _claims_in(sentence: str) -> Iterator[Claim]:
    plurals = {word.stem: word.text for word in words_of(sentence) if word.plural}
    for thing in things_in(sentence):
        name, be = thing.name, "are" if thing.plural else "is"
        if thing.plural:
            name = name.removesuffix(thing.head) + plurals.get(thing.head, thing.head)
        article = "" if thing.plural else "an " if name[0] in "aeiou" else "a "
        nouns = () if " " in name else (name,)
        there = f"{be.title()} there {article}{name} in the image? Answer yes or no."
        spellings = frozenset((thing.head, plurals.get(thing.head, f"{thing.head}s")))
        yield Claim("thing", there, _YES_OR_NO, ("yes",), nouns, spellings=spellings)
        if thing.colours:
            yield Claim(
                "colour", f"What color {be} the {name}? Answer with one word.", _COLOURS, thing.colours
            )
        if thing.count:
            yield Claim(
                "count", f"How many {name} are there?", _COUNTS, (str(thing.count),), lead="There are"
            )


@cache
def _first_tokens(chat: Chat, choices: tuple[tuple[str, str], ...]) -> dict[str, Ids]:
    """By meaning. A word of several tokens is left out, since its first says too little."""
    tokens: dict[str, Ids] = defaultdict(list)
    for word, meaning in choices:
        tokens[meaning] += [ids[0] for form in {word, word.title()} if len(ids := chat.answer(form)) == 1]
    return {meaning: sorted(ids) for meaning, ids in tokens.items()}


class Checker:
    """For one batch of images. No question is asked twice."""

    def __init__(self, model: LanguageModel, subjects: Sequence[Subject], calibration: Calibration) -> None:
        self.calibration = calibration
        self._chat, self._context = model.chat, Context(model, len(subjects))
        self._context.open([subject.encoded["tokens"] for subject in subjects], [[]] * len(subjects))
        self._answers: dict[tuple[int, str], dict[str, float]] = {}

    def ask(self, claims: Iterable[tuple[int, Claim]]) -> None:
        """Each claim comes with its image's place in the batch."""
        new = {(image, c.question): c for image, c in claims if (image, c.question) not in self._answers}
        if new:
            pieces = [Piece(key[0], branch, self._tokens(new[key])) for branch, key in enumerate(new, 1)]
            for key, logits in zip(new, self._context.read(pieces).cpu(), strict=True):
                self._answers[key] = self._read_answer(new[key], logits)
            for image in {image for image, _ in new}:
                self._context.prune(image)

    def _read_answer(self, claim: Claim, logits: Tensor) -> dict[str, float]:
        tokens = _first_tokens(self._chat, claim.choices)
        scores = torch.stack([logits[ids].logsumexp(dim=0) for ids in tokens.values()])
        if claim.kind == "thing":
            shifts = torch.tensor([self.calibration.shift * (meaning == "yes") for meaning in tokens])
            scores = self.calibration.slope * scores + shifts
        return dict(zip(tokens, scores.softmax(dim=0).tolist(), strict=True))

    def _tokens(self, claim: Claim) -> Ids:
        return self._chat.question(claim.question) + (self._chat.answer(claim.lead) if claim.lead else [])

    def belief(self, image: int, claim: Claim, unasked: float = 1.0) -> float:
        answers = self._answers.get((image, claim.question))
        return sum(answers[meaning] for meaning in claim.said) if answers else unasked


def false_claims(candidates: Sequence[Candidate], checker: Checker, least: BeliefConfig) -> list[list[Claim]]:
    """Of each. The checker is asked only where the expectations leave a doubt, and its answer matters."""
    false: list[list[Claim]] = []
    doubts: list[tuple[int, int, Claim, float]] = []
    for row, candidate in enumerate(candidates):
        draft = candidate.draft
        needs = {claim: _belief_needed(claim, draft.expected, least) for claim in claims_in(candidate.text)}
        false.append(
            [claim for claim, need in needs.items() if need > max(1 - _SETTLED, getattr(least, claim.kind))]
        )
        doubts += [
            (row, draft.place, c, need) for c, need in needs.items() if need > _SETTLED and not false[row]
        ]
    checker.ask((image, claim) for _, image, claim, _ in doubts)
    for row, image, claim, need in doubts:
        if checker.belief(image, claim) < need:
            false[row].append(claim)
    return false


def _belief_needed(claim: Claim, expected: Expected | None, least: BeliefConfig) -> float:
    """Less of a thing that is expected, and more of one that is not."""
    need: float = getattr(least, claim.kind)
    odds = math.exp(expected.evidence(claim.spellings)) if expected else 1
    return need / (need + (1 - need) * odds)
