"""Writing paragraphs sentence after sentence, each chosen among candidates that follow the ones before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from paragen_core.families.pretrained.chat import Chat
from paragen_core.families.pretrained.config.decoding import DecodingConfig
from paragen_core.families.pretrained.context import Context, Piece
from paragen_core.families.pretrained.drafts import Candidate, Draft, Outlook
from paragen_core.families.pretrained.expecting import Expected
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.prose import (
    count_words,
    ends_sentence,
    has_markdown,
    has_stop,
    joined,
    with_stop,
)
from paragen_core.features.subjects import Subject
from paragen_core.text.sentences import one_line

_TOKENS_A_WORD = 3
_SURE_STOP = 0.9
"""Whatever a model writes after it was so sure of the end, it invents."""

Choose = Callable[[Sequence[Sequence[Candidate]]], Sequence[Candidate | None]]
"""Picks one, or none, of each draft's candidates."""


@dataclass(frozen=True)
class Drafter:
    model: LanguageModel
    config: DecodingConfig
    target_words: int | None
    temperatures: Sequence[float]
    """One for each candidate."""
    expect: Callable[[Tensor], Expected | None] = lambda _: None
    """From an image's tokens."""
    guidance: float = 0.0
    arrange: Callable[[Sequence[str]], Sequence[str]] = lambda sentences: sentences
    """The last word on a finished paragraph's sentences."""
    gathering: float = 0.0
    """The share of the drafts that wait, before `choose` is called for them together."""
    prose_only: bool = False
    """An untrained model likes headings and lists. A trained one has them only where its texts did."""
    retry_temperature: float = 0.5
    most_failures: int = 3

    @torch.no_grad()
    def paragraphs(
        self, subjects: Sequence[Subject], prompts: Sequence[str], context: Context, choose: Choose
    ) -> list[str]:
        """Each goes at its own pace, so none waits for another's long sentence."""
        drafts = self._open(subjects, prompts, context)
        rounds = {draft.place: self._candidates_for(draft) for draft in drafts}
        writing = [candidate for group in rounds.values() for candidate in group]
        while rounds:
            writing = self._advance(writing, context) if writing else []
            ready = sorted(rounds.keys() - {candidate.draft.place for candidate in writing})
            if ready and len(ready) >= self.gathering * len(rounds):
                groups = [rounds.pop(place) for place in ready]
                for place, group, chosen in zip(ready, groups, choose(groups), strict=True):
                    if self._goes_on_after(group, chosen, context):
                        rounds[place] = self._candidates_for(drafts[place])
                        writing += rounds[place]
        return [joined(self.arrange(draft.sentences or [self._last_resort(draft)])) for draft in drafts]

    def _open(self, subjects: Sequence[Subject], prompts: Sequence[str], context: Context) -> list[Draft]:
        chat, pictures = self.model.chat, [subject.encoded["tokens"] for subject in subjects]
        logits = context.open(pictures, list(map(chat.question, prompts)))
        return [
            Draft(
                place,
                np.random.default_rng([*subjects[place].seed, self.config.seed]),
                self.expect(pictures[place]),
                outlook,
            )
            for place, outlook in enumerate(Outlook.of(logits, chat.special))
        ]

    def _candidates_for(self, draft: Draft) -> list[Candidate]:
        # After a round that failed, the likeliest words would be the same again.
        warmth = [max(t, self.retry_temperature * bool(draft.failures)) for t in self.temperatures]
        branch = next(draft.branches)
        group = [Candidate(draft, branch, t, draft.outlook) for t in warmth]
        draft.candidates += group
        return group

    def _advance(self, candidates: Sequence[Candidate], context: Context) -> list[Candidate]:
        """Adds a token to each, and gives those that go on."""
        chat, most = self.model.chat, self.config.max_words
        for candidate in candidates:
            self._add_token(candidate)
        alike = _by_branch(candidates, context)
        pieces = [
            Piece(
                c.draft.place,
                c.branch,
                c.tokens[-1:],
                len(c.draft.sentences) + 1 if has_stop(c.text) else None,
            )
            for c, *_ in alike
        ]
        logits = context.read(pieces)
        rows = [row for row, piece in enumerate(pieces) if piece.opens]
        odds = logits[rows].softmax(dim=1)
        following = dict(zip(rows, odds.argmax(dim=1).tolist(), strict=True))
        stops = dict(zip(rows, odds[:, chat.end].tolist(), strict=True))
        going_on = []
        for row, (same, outlook) in enumerate(zip(alike, Outlook.of(logits, chat.special), strict=True)):
            has_ended = row in following and _has_ended(same[0], following[row], chat)
            for c in same:
                c.outlook = outlook
                if self.prose_only and has_markdown(c.text):
                    continue
                if has_ended:
                    c.is_whole, c.stop = count_words(c.text) <= most, stops[row]
                elif c.text.count(" ") < most and len(c.tokens) < _TOKENS_A_WORD * most + 2:
                    going_on.append(c)
        return going_on

    def _add_token(self, candidate: Candidate) -> None:
        chat, draft = self.model.chat, candidate.draft
        tokens, odds = candidate.outlook.tokens, candidate.outlook.odds
        earlier = draft.followers.get(tuple((draft.tokens[-2:] + candidate.tokens)[-2:]), Counter())
        scores = odds - self.config.trigram_penalty * np.array([earlier.get(token, 0) for token in tokens])
        if draft.expected and self.guidance:
            said = {*draft.tokens, *candidate.tokens}
            scores += (
                self.guidance * draft.expected.steering(tokens) * [token not in said for token in tokens]
            )
        # Within a word, avoiding "shirt" would give "t-jacket".
        if draft.avoided and not candidate.text.endswith("-"):
            scores[[chat.word(token) in draft.avoided for token in tokens]] = -np.inf
        if draft.refused:
            scores -= self.config.exploring * np.array(
                [draft.refused[*candidate.tokens, token] for token in tokens]
            )
        if candidate.temperature:
            scores += candidate.temperature * draft.chance.gumbel(size=len(tokens))
        candidate.tokens.append(tokens[best := int(scores.argmax())])
        candidate.log_probability += float(odds[best])
        candidate.text = one_line(chat.text(candidate.tokens))

    def _goes_on_after(self, group: Sequence[Candidate], chosen: Candidate | None, context: Context) -> bool:
        draft = group[0].draft
        if chosen and self._overshoots(draft, chosen):
            return False
        if chosen:
            draft.add(chosen)
        else:
            draft.refuse(group)
        context.prune(draft.place, chosen.branch if chosen else None)
        return not self._is_over(draft)

    def _overshoots(self, draft: Draft, candidate: Candidate) -> bool:
        if not self.target_words or not draft.sentences:
            return False
        return count_words(candidate.text) > 2 * (self.target_words - draft.words)

    def _is_over(self, draft: Draft) -> bool:
        if len(draft.sentences) >= self.config.max_sentences or draft.failures > self.most_failures:
            return True
        if not draft.sentences:
            return False
        if self.target_words:
            return draft.words >= self.target_words - 2 or draft.stop > max(
                self.config.stop_threshold, _SURE_STOP
            )
        return draft.stop > self.config.stop_threshold

    def _last_resort(self, draft: Draft) -> str:
        """No paragraph is empty."""
        return with_stop(
            max(
                draft.candidates,
                key=lambda c: (c.is_whole, not has_markdown(c.text), c.log_probability / len(c.tokens)),
            ).text
        )


def _by_branch(candidates: Sequence[Candidate], context: Context) -> list[list[Candidate]]:
    """Candidates share a branch, and so the work, until their tokens differ."""
    branches: dict[tuple[int, int], dict[int, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
    for candidate in candidates:
        branches[candidate.draft.place, candidate.branch][candidate.tokens[-1]].append(candidate)
    for (place, branch), by_token in branches.items():
        for same in list(by_token.values())[1:]:
            context.fork(place, branch, new := next(same[0].draft.branches))
            for candidate in same:
                candidate.branch = new
    return [same for by_token in branches.values() for same in by_token.values()]


def _has_ended(candidate: Candidate, following: int, chat: Chat) -> bool:
    """Only the next token tells the stop of "3.5" or "Mr. Lee" from the end of a sentence."""
    longer = chat.text([*candidate.tokens, following])
    return following in chat.special or ends_sentence(candidate.text, longer)
