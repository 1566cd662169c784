"""From pictures to region features."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel
from torch import Tensor
from torch.nn import functional

from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.extract import BackboneConfig
from paragen_core.families.recurrent.encoder.backbones import Backbone, load_backbone
from paragen_core.families.recurrent.encoder.detector import Detector
from paragen_core.families.recurrent.encoder.regions import Regions, grid_boxes
from paragen_core.features.hub import model_digest, model_files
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
        unnamed: dict[str, Any] = {"backbone": True, "revision": True, "regions": {"model", "revision"}}
        if self.config.precision == "float32":
            unnamed["precision"] = True
        return value_digest(self.model_dump(exclude={"config": unnamed}))[:24]

    def renamed(self, rename: Callable[[str, str], str]) -> Self:
        """`rename` gets each pretrained network's role, `backbone` or `detector`, and its name."""
        config, regions = self.config, self.config.regions
        if regions.kind == "detector":
            regions = regions.model_copy(update={"model": rename("detector", regions.model)})
        config = config.model_copy(
            update={"backbone": rename("backbone", config.backbone), "regions": regions}
        )
        return self.model_copy(update={"config": config})


class Extractor:
    def __init__(self, config: BackboneConfig) -> None:
        folder, revision = model_files(config.backbone, config.revision, "extract.backbone")
        self.folders, regions, digest = {"backbone": folder}, config.regions, model_digest(folder)
        if regions.kind == "detector":
            folder, pinned = model_files(regions.model, regions.revision, "extract.regions.model")
            self.folders["detector"], regions = folder, regions.model_copy(update={"revision": pinned})
            digest = value_digest([digest, model_digest(folder)])
        self.config = config.model_copy(update={"revision": revision, "regions": regions})
        self.spec = ExtractorSpec(config=self.config, weights_digest=digest)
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
        return load_backbone(self.folders["backbone"], self.config).to(self._device)

    @cached_property
    def _detector(self) -> Detector:
        assert self.config.regions.kind == "detector"
        return Detector(self.folders["detector"], self.config.regions).eval().to(self._device)

    def resize(self, image: Image.Image) -> Tensor:
        """Bytes of shape [3, side, side]."""
        side = self.config.image_size
        return torch.from_numpy(np.array(image.resize((side, side), Image.Resampling.BICUBIC))).permute(
            2, 0, 1
        )

    @torch.no_grad()
    def __call__(self, resized: Sequence[Tensor]) -> list[Regions]:
        pixels, regions = torch.stack(list(resized)).to(self._device) / 255, self.config.regions

        def normalised(network: Backbone | Detector) -> Tensor:
            mean, std = torch.tensor([network.mean, network.std], device=self._device)[:, :, None, None]
            return pixels.sub(mean).div_(std)

        backbone = self._backbone
        if regions.kind == "grid":
            boxes = grid_boxes(regions).to(self._device)
        else:
            boxes = self._detector(normalised(self._detector))
        with torch.autocast(self._device.type, torch.bfloat16, self.config.precision == "bfloat16"):
            features = backbone(normalised(backbone), boxes).float()
        # One scale for every backbone keeps float16 safe and learning rates comparable.
        features = functional.layer_norm(features, features.shape[-1:]).half().cpu()
        return list(map(Regions, features, boxes.cpu().expand(len(features), -1, -1)))
