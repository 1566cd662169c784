"""A star rating as an input (Chatterjee and Schwing, section 4)."""

import torch
from torch import Tensor, nn


class StarRating(nn.Module):
    usual: Tensor
    """The commonest rating in training, which stands in where none is given."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(5, size)
        self.register_buffer("usual", torch.tensor(5))

    def forward(self, stars: Tensor) -> Tensor:
        embedded: Tensor = self.embedding(stars.where(stars > 0, self.usual) - 1)
        return embedded
