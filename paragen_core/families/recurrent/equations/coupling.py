"""What ties sentences together (Chatterjee and Schwing, section 3.2)."""

import torch
from torch import Tensor, nn

from paragen_core.config.coupling import CouplingConfig
from paragen_core.families.recurrent.kernels.products import Linear


def global_topic(topics: Tensor, mask: Tensor) -> Tensor:
    """Equation 1: G = sum_i a_i T_i with a_i = |T_i| / sum_j |T_j|, over a paragraph's real topics."""
    norms: Tensor = topics.norm(dim=2) * mask  # [paragraphs, sentences]
    weights = norms / norms.sum(dim=1, keepdim=True).clamp(min=1e-12)
    return (weights[:, :, None] * topics).sum(dim=1)


class CoherenceNet(nn.Sequential):
    """C: the word RNN's last state for a sentence, through two SELU layers."""

    def __init__(self, size: int) -> None:
        super().__init__(Linear(size, size), nn.SELU(), Linear(size, size), nn.SELU())


class CouplingUnit(nn.Module):
    """T' = GRU(input = (alpha T + beta C) / (alpha + beta), state = G)."""

    def __init__(self, config: CouplingConfig, size: int) -> None:
        super().__init__()
        self.topic_share = config.alpha / (config.alpha + config.beta)
        self.gate = nn.GRUCell(size, size)

    def forward(self, topic: Tensor, coherence: Tensor, global_topic: Tensor) -> Tensor:
        coupled: Tensor = self.gate(torch.lerp(coherence, topic, self.topic_share), global_topic)
        return coupled
