"""Attention among an image's patches, for transformers' vision models."""

from typing import Any

import torch
from torch import Tensor


def _by_head(
    module: object, query: Tensor, key: Tensor, value: Tensor, mask: None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    by_head = zip(query.flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1), strict=True)
    heads = [((q * scaling) @ k.T).softmax(dim=1) @ v for q, k, v in by_head]
    return torch.stack(heads).view(query.shape).transpose(1, 2).contiguous(), None


def patch_attention(device: torch.device, precision: torch.dtype) -> str:
    """The fastest `attn_implementation` for a network that masks nothing.

    On a CPU, torch's fused attention hardly gains from bfloat16, while plain products do.
    """
    if device.type != "cpu" or precision != torch.bfloat16:
        return "sdpa"
    from transformers import AttentionInterface

    AttentionInterface.register("by_head", _by_head)
    return "by_head"
