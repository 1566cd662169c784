"""Region pooling (Krause et al., section 4.2)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.models.inputs import Images

_POSITION_SIZE = 32


class RegionPooling(nn.Module):
    """v_p = max_i (W v_i + b), over an image's real regions."""

    # Features are standardised first, which is only another parametrisation of W and b.
    mean: Tensor
    std: Tensor

    def __init__(self, feature_size: int, pooled_size: int, positions: bool) -> None:
        super().__init__()
        self.position = nn.Sequential(nn.Linear(4, _POSITION_SIZE), nn.ReLU()) if positions else None
        self.register_buffer("mean", torch.zeros(feature_size))
        self.register_buffer("std", torch.ones(feature_size))
        self.projection = nn.Linear(feature_size + positions * _POSITION_SIZE, pooled_size)

    def regions(self, images: Images) -> Tensor:  # [images, regions, projection.in_features]
        regions = torch.addcmul(-self.mean / self.std, images.features, 1 / self.std)
        if self.position is not None:
            # Centred and widened, so that a place counts about as much as the region's many features.
            regions = torch.cat([regions, self.position(16 * (images.boxes - 0.5))], dim=2)
        return regions

    def forward(self, images: Images) -> Tensor:  # [images, pooled size]
        maximum: Tensor = _ProjectedMaximum.apply(self.regions(images), self.projection.weight, images.mask)
        return maximum + self.projection.bias


class _ProjectedMaximum(torch.autograd.Function):
    """Each unit's maximum comes from one region, so its gradient needs that region alone."""

    @staticmethod
    def forward(ctx: Any, regions: Tensor, weight: Tensor, mask: Tensor) -> Tensor:
        maximum, winners = (regions @ weight.T).masked_fill_(~mask[:, :, None], -torch.inf).max(dim=1)
        ctx.save_for_backward(regions, weight, winners)
        return maximum

    @staticmethod
    def backward(ctx: Any, d_maximum: Tensor) -> tuple[Tensor | None, Tensor, None]:
        regions, weight, winners = ctx.saved_tensors
        images, count, _ = regions.shape
        rows = winners + count * torch.arange(images, device=winners.device)[:, None]
        d_weight = functional.embedding_bag(
            rows.T.contiguous(),
            regions.flatten(0, 1),
            per_sample_weights=d_maximum.T.contiguous(),
            mode="sum",
        )
        if not ctx.needs_input_grad[0]:
            return None, d_weight, None
        d_projected = d_maximum.new_zeros(images, count, len(weight)).scatter_(
            1, winners[:, None], d_maximum[:, None]
        )
        return d_projected @ weight, d_weight, None
