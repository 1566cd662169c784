"""A language model's loss, as the papers' two terms."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.examples import Example, openings
from paragen_core.families.pretrained.language_model import Attend, LanguageModel
from paragen_core.families.pretrained.topics import Steer, stop_loss_of
from paragen_core.training.objective import Objective

_WARM_UP = 0.05
_LOGITS_AT_ONCE = 128
"""Larger arrays are fetched from the system anew at each step."""


def _causal(lengths: Sequence[int], device: torch.device) -> Attend:
    """Each token sees those before it in its own sequence."""
    longest = max(lengths) + -max(lengths) % 32
    real = (torch.arange(longest) < torch.tensor(lengths)[:, None]).flatten().nonzero()[:, 0].to(device)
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


class FineTuning(Objective):
    """Where a sentence has ended, the next token's loss splits in two: whether to stop, and else the word."""

    def __init__(self, model: LanguageModel, config: TrainConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    def begin(self, epoch: int) -> dict[str, float]:
        return {"sentence": self.config.objective.lambda_sentence, "word": self.config.objective.lambda_word}

    def rates(self, epoch: int, step: int, steps: int) -> Sequence[float]:
        return [self.config.optimizer.learning_rate * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)]

    def forward(self, examples: Sequence[Example], pictures: Sequence[Tensor]) -> dict[str, Tensor]:
        model, chat = self.model, self.model.chat
        sequences = [[*chat.opening, *e.question, *e.answer[:-1]] for e in examples]
        lengths = list(map(len, sequences))

        tokens = torch.tensor([token for sequence in sequences for token in sequence])
        positions = torch.cat([torch.arange(length) for length in lengths])
        steer, planning_loss = self._plan(examples, pictures, lengths)
        states = model(tokens, pictures, positions, _causal(lengths, model.device), steer)
        answering = [part[-len(e.answer) :] for part, e in zip(states.split(lengths), examples, strict=True)]
        targets = torch.tensor([token for e in examples for token in e.answer], device=model.device)
        starts = accumulate((len(e.answer) for e in examples), initial=0)
        stops = [start + stop for start, e in zip(starts, examples, strict=False) for stop in e.stops]
        asked = torch.stack([targets, torch.full_like(targets, chat.end)], dim=1)
        chunks = zip(torch.cat(answering).split(_LOGITS_AT_ONCE), asked.split(_LOGITS_AT_ONCE), strict=True)
        wanted, ending = torch.cat([model.logits(s).log_softmax(dim=1).gather(1, at) for s, at in chunks]).T
        going_on = torch.log(-torch.expm1(ending[stops].clamp(max=-1e-6)))
        stop_loss = -torch.where(targets[stops] == chat.end, ending[stops], going_on).sum()
        return {"sentence": stop_loss + planning_loss, "word": -wanted.sum() - stop_loss}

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
