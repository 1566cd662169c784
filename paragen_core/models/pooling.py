"""Region pooling (Krause et al., section 4.2)."""

import torch
from torch import Tensor, nn

from paragen_core.models.inputs import Images

_POSITION_SIZE = 32


class RegionPooling(nn.Module):
    """v_p = max_i (W v_i + b), over an image's real regions."""

    def __init__(self, feature_size: int, pooled_size: int, positions: bool) -> None:
        super().__init__()
        self.position = nn.Sequential(nn.Linear(4, _POSITION_SIZE), nn.ReLU()) if positions else None
        self.projection = nn.Linear(feature_size + positions * _POSITION_SIZE, pooled_size)

    def forward(self, images: Images) -> Tensor:  # [images, pooled size]
        regions = images.features
        if self.position is not None:
            # Centred and widened, so that a place counts about as much as the region's many features.
            regions = torch.cat([regions, self.position(16 * (images.boxes - 0.5))], dim=2)
        projected: Tensor = self.projection(regions)
        return projected.masked_fill(~images.mask[:, :, None], -torch.inf).max(dim=1).values
