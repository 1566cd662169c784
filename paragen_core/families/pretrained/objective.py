"""A language model's loss, as the papers' two terms."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.devices import sent
from paragen_core.families.pretrained.chat import Ids
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.examples import Example, openings
from paragen_core.families.pretrained.language_model import Attend, LanguageModel
from paragen_core.families.pretrained.topics import Steer, stop_loss_of
from paragen_core.replaying import Replays, Weights
from paragen_core.training.objective import Objective

_WARM_UP = 0.05
_LOGITS_AT_ONCE = {"cpu": 128, "cuda": 2048}
"""A CPU fetches larger arrays from the system anew at each step."""
_PADDED_TO = 64


def _causal(lengths: Sequence[int], device: torch.device) -> Attend:
    """Each token sees those before it in its own sequence."""
    longest = max(lengths) + -max(lengths) % 32
    real = (torch.arange(longest) < torch.tensor(lengths)[:, None]).flatten().nonzero()[:, 0]
    real = sent(real, device)
    future = torch.full((longest, longest), -torch.inf, device=device).triu(1)

    def attend(_: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        q, k, v = (
            values.new_zeros(len(lengths) * longest, *states.shape[1:])
            .index_copy_(0, real, states.to(values))
            .unflatten(0, (-1, longest))
            .transpose(1, 2)
            for states in (queries * scale, keys, values)
        )
        if device.type == "cpu":
            # The fused kernel hardly gains from bfloat16 here. Heads that share keys become further rows.
            scores = (q.reshape(*k.shape[:2], -1, k.shape[3]) @ k.mT).unflatten(2, (-1, longest))
            found = ((scores + future.to(scores)).softmax(dim=4).flatten(2, 3) @ v).view(q.shape)
        else:
            found = functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=1, enable_gqa=True)
        return torch.index_select(found.transpose(1, 2).flatten(0, 1), 0, real)

    return attend


def _causal_in_rows(count: int) -> Attend:
    """The same, for `count` sequences of one length."""

    def attend(_: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        q, k, v = (s.to(values).unflatten(0, (count, -1)).transpose(1, 2) for s in (queries, keys, values))
        found = functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=scale, enable_gqa=True)
        return found.transpose(1, 2).flatten(0, 1)

    return attend


class FineTuning(Objective):
    """Where a sentence has ended, the next token's loss splits in two: whether to stop, and else the word."""

    def __init__(self, model: LanguageModel, config: TrainConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    @cached_property
    def _replays(self) -> Replays:
        """Made on first use, when the model is on its device."""
        return Replays(self.model.device)

    @cached_property
    def _weights(self) -> Weights:
        return self.model.trained_weights()

    def begin(self, epoch: int) -> dict[str, float]:
        return {"sentence": self.config.objective.lambda_sentence, "word": self.config.objective.lambda_word}

    def rates(self, epoch: int, step: int, steps: int) -> Sequence[float]:
        return [self.config.optimizer.learning_rate * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)]

    def forward(self, examples: Sequence[Example], pictures: Sequence[Tensor]) -> dict[str, Tensor]:
        model, chat = self.model, self.model.chat
        sequences = [[*chat.opening, *e.question, *e.answer[:-1]] for e in examples]
        lengths = list(map(len, sequences))
        steer, planning_loss = self._plan(examples, pictures, lengths)
        if model.is_replayed and self.config.model.adapter:
            states, firsts = self._padded_states(sequences, pictures)
        else:
            tokens = torch.tensor([token for sequence in sequences for token in sequence])
            positions = torch.cat([torch.arange(length) for length in lengths])
            states = model(model.embed(tokens, pictures), positions, _causal(lengths, model.device), steer)
            firsts = list(accumulate(lengths, initial=0))
        answering = [
            (first + length - len(e.answer) + place, token)
            for first, length, e in zip(firsts, lengths, examples, strict=False)
            for place, token in enumerate(e.answer)
        ]
        rows, targets = sent(torch.tensor(answering).T, model.device)
        starts = accumulate((len(e.answer) for e in examples), initial=0)
        stops = [start + stop for start, e in zip(starts, examples, strict=False) for stop in e.stops]
        at_stops = sent(torch.tensor(stops, dtype=torch.long), model.device)
        at_once = _LOGITS_AT_ONCE[model.device.type]
        asked = torch.stack([targets, torch.full_like(targets, chat.end)], dim=1)
        chunks = zip(states.index_select(0, rows).split(at_once), asked.split(at_once), strict=True)
        wanted, ending = torch.cat([model.logits(s).log_softmax(dim=1).gather(1, at) for s, at in chunks]).T
        going_on = torch.log(-torch.expm1(ending[at_stops].clamp(max=-1e-6)))
        stop_loss = -torch.where(targets[at_stops] == chat.end, ending[at_stops], going_on).sum()
        return {"sentence": stop_loss + planning_loss, "word": -wanted.sum() - stop_loss}

    def _padded_states(
        self, sequences: Sequence[Ids], pictures: Sequence[Tensor]
    ) -> tuple[Tensor, list[int]]:
        """And the row at which each sequence begins."""
        model, count, longest = self.model, len(sequences), max(map(len, sequences))
        longest += -longest % _PADDED_TO
        tokens = torch.tensor([[*s, *[model.chat.end] * (longest - len(s))] for s in sequences]).flatten()

        def work(weights: Weights, inputs: Tensor, positions: Tensor) -> Tensor:
            given = inputs, positions, _causal_in_rows(count)
            return torch.func.functional_call(model, dict(weights), given)  # type: ignore[no-any-return]

        given = model.embed(tokens, pictures), torch.arange(longest).repeat(count)
        states = self._replays.train((count, longest), work, self._weights, *given)
        return states, list(range(0, len(tokens), longest))

    def _plan(
        self, examples: Sequence[Example], pictures: Sequence[Tensor], lengths: Sequence[int]
    ) -> tuple[Steer | None, Tensor | float]:
        """The topics, if the model has any, and the loss of the sentence RNN's own stop unit."""
        if (topics := self.model.topics) is None:
            return None, 0.0
        ends = [e.answer[-1] == self.model.chat.end for e in examples]
        sentences = [len(e.stops) + (not end) for e, end in zip(examples, ends, strict=True)]
        counts, whole = (torch.tensor(values, device=self.model.device) for values in (sentences, ends))
        plan = topics.plan(pictures)
        places = [
            (last - len(e.answer) + stop, image, sentence)
            for image, (e, last) in enumerate(zip(examples, accumulate(lengths), strict=True))
            for stop, sentence in openings(e, self.model.chat)
        ]
        return topics.steer(plan, places), stop_loss_of(plan, counts, whole)
