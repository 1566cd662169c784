"""Region proposals from DETR (Carion et al. 2020)."""

from pathlib import Path

import torch
from torch import Tensor, nn

from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.extract import DetectorRegions
from paragen_core.families.recurrent.encoder.backbones import load_pretrained
from paragen_core.files import read_json

_SMALLEST_SIDE = 1e-3


class Detector(nn.Module):
    def __init__(self, folder: Path, config: DetectorRegions) -> None:
        super().__init__()
        if read_json(folder / "config.json").get("model_type") != "detr":
            raise UserError(f"extract.regions.model: {config.model} is not a DETR model.")
        self.network, self.count = load_pretrained(folder, "DetrForObjectDetection"), config.count
        if self.count > (most := self.network.config.num_queries):
            raise UserError(f"extract.regions.count: {config.model} gives at most {most} boxes.")
        settings = read_json(folder / "preprocessor_config.json")
        self.mean, self.std = settings["image_mean"], settings["image_std"]

    def forward(self, pixels: Tensor) -> Tensor:
        """Boxes [images, count, 4], the surest first."""
        found = self.network(pixels)
        nothing = found.logits.float().log_softmax(dim=2)[:, :, -1]
        surest = nothing.topk(self.count, largest=False).indices
        centres, sides = found.pred_boxes.float().take_along_dim(surest[:, :, None], dim=1).chunk(2, dim=2)
        halves = sides.clamp(min=_SMALLEST_SIDE) / 2
        return torch.cat([centres - halves, centres + halves], dim=2).clamp(0, 1)
