"""Pretrained networks that turn pixels and boxes into one vector a box."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.extract import ExtractConfig
from paragen_core.families.recurrent.encoder.regions import coverage
from paragen_core.features.attention import patch_attention
from paragen_core.features.cpu import prepack
from paragen_core.files import read_json


class Backbone(nn.Module):
    """Maps normalised pixels [images, 3, side, side] and boxes to [images, regions, size].

    Boxes are [images, regions, 4], or [regions, 4] where all images share them.
    """

    mean: Sequence[float]
    std: Sequence[float]

    def lower_precision(self, device: torch.device) -> bool:
        """Puts the weights into bfloat16, if this kind of network is known to bear it. Says if it did."""
        return False


class TimmBackbone(Backbone):
    """The mean of a feature map over each box."""

    def __init__(self, folder: Path, config: ExtractConfig) -> None:
        import timm

        super().__init__()
        try:
            self.network: Any = timm.create_model(
                f"local-dir:{folder}", pretrained=True, features_only=True, out_indices=[config.layer]
            ).eval()
            self.network(torch.zeros(1, 3, config.image_size, config.image_size))[0]
        except (AssertionError, IndexError, RuntimeError) as error:
            raise UserError(
                f"{config.backbone} gives no feature map with extract.layer={config.layer} and "
                f"extract.image_size={config.image_size} ({error}). Change one of them."
            ) from error
        settings = read_json(folder / "config.json")["pretrained_cfg"]
        self.mean, self.std = settings["mean"], settings["std"]

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        cells: Tensor = self.network(pixels)[0]
        if getattr(self.network, "output_fmt", None) == "NHWC":
            cells = cells.permute(0, 3, 1, 2)
        return coverage(boxes, *cells.shape[2:]) @ cells.flatten(2).mT


class Fc7Backbone(Backbone):
    """As in DenseCap: each box of VGG's last convolution becomes 7 x 7 cells, and passes fc6 and fc7."""

    def __init__(self, folder: Path, config: ExtractConfig) -> None:
        import timm

        super().__init__()
        settings = read_json(folder / "config.json")
        if not settings.get("architecture", "").startswith("vgg"):
            raise UserError(
                f"extract.layer=fc7 needs a VGG such as timm/vgg16.tv_in1k, not {config.backbone}."
            )
        self.network: Any = timm.create_model(f"local-dir:{folder}", pretrained=True)
        self.mean, self.std = settings["pretrained_cfg"]["mean"], settings["pretrained_cfg"]["std"]

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        from torchvision.ops import roi_align

        cells = self.network.features[:-1](pixels).float()
        in_cells = boxes.expand(len(pixels), -1, -1) * cells.shape[-1]
        features: Tensor = self.network.pre_logits(roi_align(cells, list(in_cells), 7, aligned=True))
        return features.reshape(*in_cells.shape[:2], -1)


def load_pretrained(folder: Path, class_name: str) -> Any:
    import transformers

    # Loading the image half of a model otherwise lists every weight of its text half.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, class_name).from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32
    )


class _TransformersBackbone(Backbone):
    def __init__(self, folder: Path, config: ExtractConfig, class_name: str) -> None:
        super().__init__()
        if config.layer != -1:
            raise UserError(f"extract.layer must be -1 for {config.backbone}; only timm models offer others.")
        self.network = load_pretrained(folder, class_name)
        settings = read_json(folder / "preprocessor_config.json")
        self.mean, self.std = settings["image_mean"], settings["image_std"]

    @staticmethod
    def patch_coverage(patches: Tensor, boxes: Tensor) -> Tensor:
        side = math.isqrt(patches.shape[1])
        return coverage(boxes, side, side)


class Dinov2Backbone(_TransformersBackbone):
    """The mean of the patches in each box."""

    def __init__(self, folder: Path, config: ExtractConfig) -> None:
        super().__init__(folder, config, "Dinov2Model")

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        patches: Tensor = self.network(pixels).last_hidden_state[:, 1:]
        return self.patch_coverage(patches, boxes) @ patches


class SiglipBackbone(_TransformersBackbone):
    """SigLIP's own attention pooling, confined to each box.

    Only that head's output was trained to match text; a plain mean of patches was not.
    """

    def __init__(self, folder: Path, config: ExtractConfig) -> None:
        super().__init__(folder, config, "SiglipVisionModel")
        self.network.use_head = False

    def lower_precision(self, device: torch.device) -> bool:
        self.network.to(torch.bfloat16).set_attn_implementation(patch_attention(device, torch.bfloat16))
        prepack(self.network.encoder)
        return True

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        resized = pixels.shape[-1] != self.network.config.image_size
        patches = self.network(pixels, interpolate_pos_encoding=resized).last_hidden_state
        head = self.network.head
        probes = head.probe.expand(len(patches), boxes.shape[-2], -1)
        mask = self.patch_coverage(patches, boxes).log()
        if mask.dim() == 3:
            mask = mask.repeat_interleave(head.attention.num_heads, dim=0)
        pooled = head.attention(probes, patches, patches, attn_mask=mask, need_weights=False)[0]
        features: Tensor = pooled + head.mlp(head.layernorm(pooled))
        return features


_BY_MODEL_TYPE = {"siglip": SiglipBackbone, "siglip_vision_model": SiglipBackbone, "dinov2": Dinov2Backbone}


def load_backbone(folder: Path, config: ExtractConfig) -> Backbone:
    settings = read_json(folder / "config.json")
    if config.layer == "fc7":
        return Fc7Backbone(folder, config).eval()
    if "pretrained_cfg" in settings:
        return TimmBackbone(folder, config).eval()
    model_type = settings.get("model_type")
    if model_type not in _BY_MODEL_TYPE:
        raise UserError(
            f"extract.backbone: {config.backbone} is a {model_type} model. Use timm, SigLIP or DINOv2."
        )
    return _BY_MODEL_TYPE[model_type](folder, config).eval()
