"""Attention over regions, between the word RNN and its choice of a word (after Luong et al. 2015)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from paragen_core.devices import sent
from paragen_core.families.recurrent.kernels.products import Linear


@dataclass(frozen=True)
class View:
    """The regions of several images, ready to be looked at."""

    values: Tensor  # [images, regions, size]
    mask: Tensor  # [images, regions]


class RegionAttention(nn.Module):
    def __init__(self, region_size: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.value = Linear(region_size, size)
        self.query = Linear(size, size)
        self.gate = Linear(size, size)

    def view(self, regions: Tensor, mask: Tensor) -> View:
        return View(self.value(self.dropout(regions)), mask)

    def forward(self, view: View, states: Tensor, owners: Tensor) -> Tensor:
        """Adds to each state what it finds in the image of its owner. Its gate decides how much."""
        ordered, order = owners.sort(stable=True)
        places = torch.empty_like(order)
        places[order] = torch.arange(len(order), device=order.device) - torch.searchsorted(ordered, ordered)
        at = sent(owners, states.device), sent(places, states.device)
        queries = states.new_zeros(len(view.mask), int(places.max()) + 1, states.shape[1])
        scores = queries.index_put(at, self.query(states)) @ view.values.mT / states.shape[1] ** 0.5
        found = scores.masked_fill(~view.mask[:, None], -torch.inf).softmax(dim=2) @ view.values
        return torch.addcmul(states, self.gate(states).sigmoid(), found[at])
