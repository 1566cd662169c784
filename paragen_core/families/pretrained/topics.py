"""The papers' topics, by the papers' own modules, as a steer for the language model.

The token before each sentence gets that sentence's coupled topic, half way up the network. The state that
it has there is the coherence vector's source. So a paragraph is still read in one pass.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.composing.expectations import gist_of
from paragen_core.config.coupling import CouplingConfig
from paragen_core.families.recurrent.equations.coupling import CoherenceNet, CouplingUnit, global_topic
from paragen_core.families.recurrent.equations.sentence_rnn import SentenceRNN, sentence_mask

Steer = Callable[[Tensor], Tensor]
"""From the states of all tokens, half way up the network, to those that go on."""
_SIZE, _STOP_THRESHOLD = 256, 0.5
_PLANNED = 12
"""Later sentences share the last topic."""


@dataclass(frozen=True)
class Plan:
    topics: Tensor
    """[images, sentences, size]"""
    stop_logits: Tensor
    summary: Tensor
    """The global topic."""


class Topics(nn.Module):
    def __init__(self, config: CouplingConfig, width: int) -> None:
        super().__init__()
        self.config, self.sentence_rnn = config, SentenceRNN("gru", width, _SIZE, _SIZE)
        self.narrowing, self.coherence = nn.Linear(width, _SIZE), CoherenceNet(_SIZE)
        self.coupling, self.widening = CouplingUnit(config, _SIZE), nn.Linear(_SIZE, width, bias=False)
        # Training starts from the pretrained model as it is.
        nn.init.zeros_(self.widening.weight)

    def plan(self, pictures: Sequence[Tensor]) -> Plan:
        """Even in training the stop unit picks the global topic's parts. The real count would leak."""
        gists = torch.stack(list(map(gist_of, pictures))).to(self.widening.weight)
        planned = self.sentence_rnn(gists * gists.shape[1] ** 0.5, torch.full((len(gists),), _PLANNED), None)
        topics, stop_logits = (part.unflatten(0, (len(gists), _PLANNED)) for part in planned)
        mask = sentence_mask(stop_logits, _STOP_THRESHOLD)
        return Plan(topics, stop_logits, global_topic(topics, mask) * self.config.global_topic)

    def steer(self, plan: Plan, places: Sequence[tuple[int, int, int]]) -> Steer:
        """Each place is a token's row, its image, and the number of the sentence that follows it."""
        rows, image, sentence = torch.tensor(places, dtype=torch.long).reshape(-1, 3).T.to(plan.topics.device)

        def steered(states: Tensor) -> Tensor:
            own = states[rows].float()
            scale = own.square().mean(dim=1, keepdim=True).sqrt()
            with torch.autocast(own.device.type, enabled=False):
                follows = (sentence[:, None] > 0) & self.config.coherence
                coherence = self.coherence(self.narrowing(own / scale)) * follows
                coupled = self.coupling(
                    plan.topics[image, sentence.clamp(max=_PLANNED - 1)], coherence, plan.summary[image]
                )
                return states.index_add(0, rows, (scale.detach() * self.widening(coupled)).to(states))

        return steered


def stop_loss_of(plan: Plan, counts: Tensor, ends: Tensor) -> Tensor:
    """`ends` is false for a paragraph that was cut."""
    number = torch.arange(1, _PLANNED + 1, device=counts.device)
    last, real = (number == counts[:, None]) & ends[:, None], number <= counts[:, None]
    return functional.binary_cross_entropy_with_logits(plan.stop_logits, last.float(), real, reduction="sum")
