"""Region pooling (Krause et al., section 4.2)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.families.recurrent.kernels.products import product

_POSITION_SIZE = 32
_VALUES_AT_ONCE = 2**22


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
        weight = self.projection.weight
        # Where no gradient needs them, the standardised features are never all in memory.
        whole = torch.is_grad_enabled() or weight.is_cuda
        parts = [images] if whole else images.split(max(1, _VALUES_AT_ONCE // images.features[0].numel()))
        maxima = [_ProjectedMaximum.apply(self.regions(part), weight, part.mask) for part in parts]
        return torch.cat(maxima) + self.projection.bias


class _ProjectedMaximum(torch.autograd.Function):
    """Each unit's maximum comes from one region, so its gradient needs that region alone."""

    @staticmethod
    def forward(ctx: Any, regions: Tensor, weight: Tensor, mask: Tensor) -> Tensor:
        projected = product(regions.flatten(0, 1), weight.T).unflatten(0, mask.shape)
        maximum: Tensor
        maximum, winners = projected.masked_fill_(~mask[:, :, None], -torch.inf).max(dim=1)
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
        return product(d_projected.flatten(0, 1), weight).view_as(regions), d_weight, None
