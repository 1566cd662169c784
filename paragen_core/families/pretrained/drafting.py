"""Writing paragraphs sentence after sentence, each chosen among candidates that follow the ones before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from paragen_core.families.pretrained.chat import Chat, Ids
from paragen_core.families.pretrained.config.decoding import DecodingConfig
from paragen_core.families.pretrained.context import TRUNK, Context, Piece
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.prose import count_words, ends_sentence, has_stop, joined, with_stop
from paragen_core.features.subjects import Subject
from paragen_core.text.sentences import one_line

_LIKELIEST = 20
"""Words are drawn among this many."""
_TOKENS_A_WORD = 3
_SURE_STOP = 0.9
"""Whatever a model writes after it was so sure of the end, it invents."""


@dataclass
class Draft:
    """One image's paragraph so far."""

    place: int
    subject: Subject
    chance: np.random.Generator
    logits: Tensor
    """Of the token after it."""
    sentences: list[str] = field(default_factory=list)
    tokens: Ids = field(default_factory=list)
    followers: dict[tuple[int, ...], Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """How often each token came after each pair."""
    candidates: list["Candidate"] = field(default_factory=list)
    """Of every round so far."""
    avoided: set[str] = field(default_factory=set)
    """Words that are not to be written again, since the image does not bear them out."""
    failures: int = 0
    """Rounds in a row that gave no sentence."""

    @property
    def words(self) -> int:
        return sum(map(count_words, self.sentences))

    def add(self, candidate: "Candidate") -> None:
        for token in candidate.tokens:
            self.followers[tuple(self.tokens[-2:])][token] += 1
            self.tokens.append(token)
        self.sentences.append(candidate.text)
        self.logits, self.failures = candidate.logits, 0


@dataclass
class Candidate:
    draft: Draft = field(repr=False)
    branch: int
    temperature: float
    logits: Tensor
    tokens: Ids = field(default_factory=list)
    log_probability: float = 0.0
    text: str = ""
    is_whole: bool = False


Choose = Callable[[Sequence[Sequence[Candidate]]], Sequence[Candidate | None]]
"""Picks one, or none, of each draft's candidates."""


@dataclass(frozen=True)
class Drafter:
    model: LanguageModel
    config: DecodingConfig
    target_words: int | None
    temperatures: Sequence[float]
    """One for each candidate."""
    retry_temperature: float = 0.5
    most_failures: int = 3

    @torch.no_grad()
    def paragraphs(self, subjects: Sequence[Subject], prompts: Sequence[str], choose: Choose) -> list[str]:
        chat, context = self.model.chat, Context(self.model, len(subjects))
        openings = [Piece(n, TRUNK, chat.opening + chat.question(prompt)) for n, prompt in enumerate(prompts)]
        logits = context.read(openings, [subject.encoded["tokens"] for subject in subjects])
        going = drafts = [
            Draft(place, subject, np.random.default_rng([*subject.seed, self.config.seed]), logits[place])
            for place, subject in enumerate(subjects)
        ]
        while going:
            groups = [self._candidates_for(draft) for draft in going]
            self._write([candidate for group in groups for candidate in group], context)
            kept, ended = {}, set()
            for draft, chosen in zip(going, choose(groups), strict=True):
                if chosen is None:
                    draft.failures += 1
                elif self._overshoots(draft, chosen):
                    ended.add(draft.place)
                else:
                    draft.add(chosen)
                    kept[draft.place] = chosen.branch
            context.prune(kept)
            going = [draft for draft in going if draft.place not in ended and not self._is_over(draft)]
        return [joined(draft.sentences or [self._last_resort(draft)]) for draft in drafts]

    def _candidates_for(self, draft: Draft) -> list[Candidate]:
        # After a round that failed, the likeliest words would be the same again.
        warmth = [max(t, self.retry_temperature * bool(draft.failures)) for t in self.temperatures]
        group = [Candidate(draft, branch, t, draft.logits) for branch, t in enumerate(warmth, 1)]
        draft.candidates += group
        return group

    def _write(self, candidates: Sequence[Candidate], context: Context) -> None:
        """A candidate leaves the batch with its last token."""
        chat, going = self.model.chat, list(candidates)
        logits = torch.stack([candidate.logits for candidate in going])
        for _ in range(_TOKENS_A_WORD * self.config.max_words + 2):
            self._add_tokens(going, logits)
            logits = context.read([Piece(c.draft.place, c.branch, c.tokens[-1:]) for c in going])
            rows = []
            for row, candidate in enumerate(going):
                candidate.text = one_line(chat.text(candidate.tokens))
                if _has_ended(candidate, logits[row], chat):
                    candidate.logits = logits[row].clone()
                    candidate.is_whole = count_words(candidate.text) <= self.config.max_words
                elif candidate.text.count(" ") < self.config.max_words:
                    rows.append(row)
            if not rows:
                break
            going, logits = [going[row] for row in rows], logits[rows] if len(rows) < len(going) else logits

    def _add_tokens(self, candidates: Sequence[Candidate], logits: Tensor) -> None:
        chat = self.model.chat
        logits[:, chat.special] = -torch.inf
        top = logits.topk(min(_LIKELIEST, logits.shape[1]))
        odds = top.values.log_softmax(dim=1)
        for candidate, tokens, own in zip(candidates, top.indices.tolist(), odds.cpu().numpy(), strict=True):
            draft = candidate.draft
            earlier = draft.followers.get(tuple((draft.tokens[-2:] + candidate.tokens)[-2:]), Counter())
            scores = own - self.config.trigram_penalty * np.array([earlier.get(token, 0) for token in tokens])
            if draft.avoided:
                scores[[chat.word(token) in draft.avoided for token in tokens]] = -np.inf
            if candidate.temperature:
                scores += candidate.temperature * draft.chance.gumbel(size=len(tokens))
            candidate.tokens.append(tokens[best := int(scores.argmax())])
            candidate.log_probability += float(own[best])

    def _overshoots(self, draft: Draft, candidate: Candidate) -> bool:
        if not self.target_words or not draft.sentences:
            return False
        return count_words(candidate.text) > 2 * (self.target_words - draft.words)

    def _is_over(self, draft: Draft) -> bool:
        if len(draft.sentences) >= self.config.max_sentences or draft.failures > self.most_failures:
            return True
        if not draft.sentences:
            return False
        stop = float(draft.logits.softmax(dim=0)[self.model.chat.end])
        if self.target_words:
            return draft.words >= self.target_words - 2 or stop > max(self.config.stop_threshold, _SURE_STOP)
        return stop > self.config.stop_threshold

    def _last_resort(self, draft: Draft) -> str:
        """No paragraph is empty."""
        return with_stop(
            max(draft.candidates, key=lambda c: (c.is_whole, c.log_probability / len(c.tokens))).text
        )


def _has_ended(candidate: Candidate, logits: Tensor, chat: Chat) -> bool:
    """Only the next token tells the stop of "3.5" or "Mr. Lee" from the end of a sentence."""
    if not has_stop(candidate.text):
        return False
    following = int(logits.argmax())
    return following in chat.special or ends_sentence(
        candidate.text, chat.text([*candidate.tokens, following])
    )
