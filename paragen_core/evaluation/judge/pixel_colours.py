"""The basic colours of the pixels in a box."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from paragen_core.text.word_classes import BASIC_COLOURS

_SIDE = 64
_HUES = {14: "orange", 40: "yellow", 68: "green", 170: "blue", 255: "purple", 305: "pink", 345: "red"}
"""Where each begins, in degrees."""


def colour_map(image: Image.Image) -> Tensor:
    """[rows, columns, colours], with a one for each pixel's colour."""
    # Pixels are picked and not blended, or a zebra would be gray.
    small = np.array(image.resize((_SIDE, _SIDE), Image.Resampling.NEAREST).convert("HSV")) / 255
    hue, saturation, value = 360 * small[..., 0], small[..., 1], small[..., 2]
    names = np.array(["red", *_HUES.values()])[np.digitize(hue, list(_HUES))]
    names[(names == "red") & (saturation < 0.45) & (value > 0.6)] = "pink"
    names[(hue >= 10) & (hue < 50) & ((value < 0.65) | (saturation < 0.5))] = "brown"
    plain = (saturation < 0.2) | (saturation * value < 0.08)
    names[plain] = "gray"
    names[plain & (value > 0.6)] = "white"
    names[(value < 0.25) & (saturation * value < 0.13)] = "black"
    return torch.from_numpy(names[..., None] == np.array(BASIC_COLOURS)).float()


def colour_shares(colours: Tensor, boxes: Tensor, scale: float) -> Tensor:
    """[boxes, colours]. A box is its centre and its size, as shares of the image, and is scaled first."""
    centre, half = boxes[:, :2, None], boxes[:, 2:, None] * scale / 2
    edges = torch.arange(_SIDE) / _SIDE
    inside = torch.minimum(centre + half, edges + 1 / _SIDE) - torch.maximum(centre - half, edges)
    across, down = torch.nn.functional.normalize(inside.clamp(min=1e-9), p=1, dim=2).unbind(1)
    return torch.einsum("by,yxc,bx->bc", down, colours, across)
