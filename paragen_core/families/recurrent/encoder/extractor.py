"""From pictures to region features."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from paragen_core.devices import best_precision
from paragen_core.families.recurrent.config.extract import ExtractConfig
from paragen_core.families.recurrent.encoder.backbones import Backbone, load_backbone
from paragen_core.families.recurrent.encoder.detector import Detector
from paragen_core.families.recurrent.encoder.precomputed import import_features
from paragen_core.families.recurrent.encoder.regions import Regions, grid_boxes
from paragen_core.features.cpu import side_by_side
from paragen_core.features.encoder import Encoder


def _square(image: Image.Image, side: int) -> Tensor:
    """Bytes of shape [3, side, side]."""
    return torch.from_numpy(np.array(image.resize((side, side), Image.Resampling.BICUBIC))).permute(2, 0, 1)


class Extractor(Encoder[ExtractConfig]):
    import_features = staticmethod(import_features)

    @cached_property
    def _backbone(self) -> Backbone:
        return load_backbone(self.folders["backbone"], self.config).to(self.device)

    @cached_property
    def _is_lowered(self) -> bool:
        is_wanted = self.config.precision == "auto" and best_precision(self.device) == torch.bfloat16
        return is_wanted and self._backbone.lower_precision(self.device)

    @cached_property
    def _detector(self) -> Detector:
        assert self.config.regions.kind == "detector"
        return Detector(self.folders["detector"], self.config.regions).eval().to(self.device)

    def pixels(self, image: Image.Image) -> list[Tensor]:
        """For the backbone, and for the detector if there is one."""
        config = self.config
        sides = [
            config.image_size,
            *([config.regions.image_size] if config.regions.kind == "detector" else []),
        ]
        return [_square(image, side) for side in sides]

    def regions(self, encoded: Regions, count: int | None) -> tuple[Regions, list[list[float]]]:
        return {name: tensor[:count] for name, tensor in encoded.items()}, encoded["boxes"][:count].tolist()

    def __call__(self, pixels: Sequence[list[Tensor]]) -> list[Regions]:
        if self.config.regions.kind == "detector":
            _ = self._detector  # before any thread would load it
        # On a CPU one image fills the caches, and alone its rounding cannot depend on its batch.
        parts = [[one] for one in pixels] if self._is_lowered and self.device.type == "cpu" else [pixels]
        return [regions for some in side_by_side(self._encode, parts) for regions in some]

    @torch.no_grad()
    def _encode(self, pixels: Sequence[list[Tensor]]) -> list[Regions]:
        def normalised(network: Backbone | Detector, place: int) -> Tensor:
            mean, std = torch.tensor([network.mean, network.std], device=self.device)[:, :, None, None]
            return (torch.stack([one[place] for one in pixels]).to(self.device) / 255).sub_(mean).div_(std)

        backbone, regions = self._backbone, self.config.regions
        if regions.kind == "grid":
            boxes = grid_boxes(regions).to(self.device)
        else:
            boxes = self._detector(normalised(self._detector, 1))
        with torch.autocast(
            self.device.type, torch.bfloat16, self._is_lowered or self.config.precision == "bfloat16"
        ):
            features = backbone(normalised(backbone, 0), boxes).float()
        # One scale for every backbone keeps float16 safe and learning rates comparable.
        features = functional.layer_norm(features, features.shape[-1:]).half().cpu()
        return [
            {"features": f, "boxes": b}
            for f, b in zip(features, boxes.cpu().expand(len(features), -1, -1), strict=True)
        ]
