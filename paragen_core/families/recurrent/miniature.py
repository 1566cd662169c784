"""Each preset at a size that trains in a moment, on a backbone that needs no download."""

from pathlib import Path
from typing import Any, cast

import torch

from paragen_core.config.params import Params
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.files import write_json


def save_siglip(folder: Path) -> Path:
    """A real model folder of a few kilobytes, with random weights."""
    from transformers import SiglipVisionConfig, SiglipVisionModel

    torch.manual_seed(0)
    sizes: dict[str, Any] = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    SiglipVisionModel(SiglipVisionConfig(image_size=32, patch_size=8, **sizes)).save_pretrained(folder)
    write_json(folder / "preprocessor_config.json", {"image_mean": [0.5] * 3, "image_std": [0.25] * 3})
    return folder


def miniature(params: Params, folder: Path) -> dict[str, Any]:
    train = cast(TrainConfig, params.train)
    return {
        "extract.backbone": str(folder if folder.exists() else save_siglip(folder)),
        "extract.precision": "float32",
        "extract.image_size": 32,
        "extract.regions.sides": [1, 2],
        "pretrain.precision": "float32",
        "train.precision": "float32",
        "pretrain.epochs": 1,
        "train.epochs": min(1, train.epochs),
        "train.fine_tuning.epochs": min(1, train.fine_tuning.epochs),
        "train.model.hidden_size": 16,
        "train.model.pooled_size": 16,
        # A GPU draws other numbers than a CPU.
        "train.model.dropout": 0.0,
    }
