"""Which parts of an image are described."""

import torch
from torch import Tensor

from paragen_core.families.recurrent.config.extract import GridRegions

Regions = dict[str, Tensor]
"""One image, as a model sees it.

`features` are [regions, feature size] in float16. `boxes` are [regions, 4]: left, top, right and bottom,
as shares of the image, or zeros where unknown.
"""


def grid_boxes(config: GridRegions) -> Tensor:
    cells = [(side, row, column) for side in config.sides for row in range(side) for column in range(side)]
    return torch.tensor([[c / side, r / side, (c + 1) / side, (r + 1) / side] for side, r, c in cells])


def coverage(boxes: Tensor, height: int, width: int) -> Tensor:
    """For each box, the share of its area on each cell of a feature map: [..., regions, height * width]."""

    def overlap(low: Tensor, high: Tensor, cells: int) -> Tensor:
        edges = torch.linspace(0, 1, cells + 1, device=boxes.device)
        return (torch.minimum(high[..., None], edges[1:]) - torch.maximum(low[..., None], edges[:-1])).clamp(
            min=0
        )

    left, top, right, bottom = boxes.unbind(-1)
    areas = (overlap(top, bottom, height)[..., None] * overlap(left, right, width)[..., None, :]).flatten(-2)
    return areas / areas.sum(-1, keepdim=True)


def overlaps(boxes: Tensor, others: Tensor) -> Tensor:
    """Intersection over union: [boxes, others]."""
    low = torch.maximum(boxes[:, None, :2], others[:, :2])
    shared = (torch.minimum(boxes[:, None, 2:], others[:, 2:]) - low).clamp(min=0).prod(dim=2)
    mine, theirs = ((some[:, 2:] - some[:, :2]).prod(dim=1) for some in (boxes, others))
    return shared / (mine[:, None] + theirs - shared).clamp(min=1e-12)
