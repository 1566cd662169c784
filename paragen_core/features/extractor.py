"""From pictures to region features."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel
from torch import Tensor
from torch.nn import functional

from paragen_core.config.extract import BackboneConfig
from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.features.backbones import Backbone, load_backbone
from paragen_core.features.hub import model_digest, model_files
from paragen_core.features.regions import Regions, grid_boxes
from paragen_core.files import value_digest

# Part of the cache's key. Raise it with any change that gives an image other features.
FEATURES_VERSION = 1


class ExtractorSpec(BaseModel, frozen=True):
    """All that decides an image's features. Model folders carry it."""

    config: BackboneConfig
    weights_digest: str
    version: int = FEATURES_VERSION

    @property
    def identity(self) -> str:
        """The same for the same weights under another name."""
        return value_digest(self.model_dump(exclude={"config": {"backbone", "revision"}}))[:24]


class Extractor:
    def __init__(self, config: BackboneConfig) -> None:
        self._folder, revision = model_files(config.backbone, config.revision)
        self.config = config.model_copy(update={"revision": revision})
        self.spec = ExtractorSpec(config=self.config, weights_digest=model_digest(self._folder))
        self._device = best_device()

    @classmethod
    def from_spec(cls, spec: ExtractorSpec) -> Self:
        extractor = cls(spec.config)
        if extractor.spec.identity != spec.identity:
            raise UserError(
                f"The backbone {spec.config.backbone} is not the one that this model was trained on. "
                "Restore its files, or train again."
            )
        return extractor

    @cached_property
    def _backbone(self) -> Backbone:
        return load_backbone(self._folder, self.config).to(self._device)

    def resize(self, image: Image.Image) -> Tensor:
        """Bytes of shape [3, side, side]."""
        side = self.config.image_size
        return torch.from_numpy(np.array(image.resize((side, side), Image.Resampling.BICUBIC))).permute(
            2, 0, 1
        )

    @torch.no_grad()
    def __call__(self, resized: Sequence[Tensor]) -> list[Regions]:
        backbone = self._backbone
        mean, std = torch.tensor([backbone.mean, backbone.std], device=self._device)[:, :, None, None]
        pixels = (torch.stack(list(resized)).to(self._device) / 255 - mean) / std
        boxes = grid_boxes(self.config.regions)
        features = backbone(pixels, boxes.to(self._device))
        # One scale for every backbone keeps float16 safe and learning rates comparable.
        features = functional.layer_norm(features, features.shape[-1:]).half().cpu()
        return [Regions(one_image, boxes) for one_image in features]
