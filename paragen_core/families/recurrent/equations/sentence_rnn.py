"""The sentence RNN (Krause et al., section 4.3; the topic generation net of Chatterjee and Schwing)."""

from torch import Tensor, nn

from paragen_core.devices import sent
from paragen_core.families.recurrent.kernels.cells import Packing, State, build_rnn, run_packed
from paragen_core.families.recurrent.kernels.products import Linear


def sentence_mask(stop_logits: Tensor, threshold: float) -> Tensor:
    """True up to and including the first sentence whose stop probability exceeds `threshold`."""
    stops = (stop_logits.sigmoid() > threshold).long()
    return stops.cumsum(dim=1) - stops == 0


class SentenceRNN(nn.Module):
    """Reads the pooled image once a sentence, and gives that sentence's topic and stop logit."""

    def __init__(self, cell: str, pooled_size: int, hidden_size: int, topic_size: int) -> None:
        super().__init__()
        self.rnn = build_rnn(cell, pooled_size, hidden_size)
        self.stop = Linear(hidden_size, 1)
        self.topic = nn.Sequential(Linear(hidden_size, topic_size), nn.ReLU(), Linear(topic_size, topic_size))

    def forward(self, pooled: Tensor, counts: Tensor, first: State | None) -> tuple[Tensor, Tensor]:
        """Topics [sentences, topic size] and stop logits [sentences], paragraph after paragraph."""
        packing = Packing.of(counts)
        hidden = run_packed(self.rnn, pooled, sent(packing.sequence, pooled.device), packing, first)
        hidden = hidden[sent(packing.by_sequence(), pooled.device)]
        return self.topic(hidden), self.stop(hidden).squeeze(1)
