"""Writing paragraphs sentence after sentence, each chosen among candidates that follow the ones before."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from paragen_core.composing.expectations import Expectations
from paragen_core.families.pretrained.chat import Chat
from paragen_core.families.pretrained.config.decoding import DecodingConfig
from paragen_core.families.pretrained.context import Context, Piece
from paragen_core.families.pretrained.drafts import Candidate, Draft, Outlook
from paragen_core.families.pretrained.expecting import Expected
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.prose import count_words, ends_sentence, has_stop, joined, with_stop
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
    expectations: Expectations | None = None
    guidance: float = 0.0
    gathering: float = 0.0
    """The share of the drafts that wait, before `choose` is called for them together."""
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
                for place, chosen in zip(ready, choose([rounds.pop(place) for place in ready]), strict=True):
                    if self._goes_on_after(drafts[place], chosen, context):
                        rounds[place] = self._candidates_for(drafts[place])
                        writing += rounds[place]
        return [joined(draft.sentences or [self._last_resort(draft)]) for draft in drafts]

    def _open(self, subjects: Sequence[Subject], prompts: Sequence[str], context: Context) -> list[Draft]:
        chat, pictures = self.model.chat, [subject.encoded["tokens"] for subject in subjects]
        logits = context.open(pictures, list(map(chat.question, prompts)))
        return [
            Draft(
                place,
                np.random.default_rng([*subjects[place].seed, self.config.seed]),
                Expected.of(pictures[place], self.expectations, chat) if self.expectations else None,
                outlook,
            )
            for place, outlook in enumerate(Outlook.of(logits, chat.special))
        ]

    def _candidates_for(self, draft: Draft) -> list[Candidate]:
        # After a round that failed, the likeliest words would be the same again.
        warmth = [max(t, self.retry_temperature * bool(draft.failures)) for t in self.temperatures]
        group = [Candidate(draft, branch, t, draft.outlook) for branch, t in enumerate(warmth, 1)]
        draft.candidates += group
        return group

    def _advance(self, candidates: Sequence[Candidate], context: Context) -> list[Candidate]:
        """Adds a token to each, and gives those that go on."""
        chat, most = self.model.chat, self.config.max_words
        for candidate in candidates:
            self._add_token(candidate)
        logits = context.read([Piece(c.draft.place, c.branch, c.tokens[-1:]) for c in candidates])
        rows = [row for row, candidate in enumerate(candidates) if has_stop(candidate.text)]
        odds, ended = logits[rows].softmax(dim=1), set()
        for row, following, stop in zip(
            rows, odds.argmax(dim=1).tolist(), odds[:, chat.end].tolist(), strict=True
        ):
            if _has_ended(candidate := candidates[row], following, chat):
                candidate.is_whole, candidate.stop = count_words(candidate.text) <= most, stop
                ended.add(row)
        for candidate, outlook in zip(candidates, Outlook.of(logits, chat.special), strict=True):
            candidate.outlook = outlook
        return [
            c
            for row, c in enumerate(candidates)
            if row not in ended and c.text.count(" ") < most and len(c.tokens) < _TOKENS_A_WORD * most + 2
        ]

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
        if candidate.temperature:
            scores += candidate.temperature * draft.chance.gumbel(size=len(tokens))
        candidate.tokens.append(tokens[best := int(scores.argmax())])
        candidate.log_probability += float(odds[best])
        candidate.text = one_line(chat.text(candidate.tokens))

    def _goes_on_after(self, draft: Draft, chosen: Candidate | None, context: Context) -> bool:
        if chosen and self._overshoots(draft, chosen):
            return False
        if chosen:
            draft.add(chosen)
        else:
            draft.failures += 1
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
            max(draft.candidates, key=lambda c: (c.is_whole, c.log_probability / len(c.tokens))).text
        )


def _has_ended(candidate: Candidate, following: int, chat: Chat) -> bool:
    """Only the next token tells the stop of "3.5" or "Mr. Lee" from the end of a sentence."""
    longer = chat.text([*candidate.tokens, following])
    return following in chat.special or ends_sentence(candidate.text, longer)
