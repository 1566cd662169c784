"""Opening an image as a viewer would show it."""

import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from paragen_core.errors import UserError

MAX_PIXELS = 120_000_000
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")
# Pillow would otherwise hand some formats, such as EPS, to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


class BadImageError(UserError):
    """An image that is missing, damaged or too large."""


def open_image(source: Path | BinaryIO) -> Image.Image:
    """The picture in RGB, upright, with transparency on white, whatever the file is named."""
    name = source if isinstance(source, Path) else "The image"
    too_large = BadImageError(f"{name} has more than {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return as_shown(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except FileNotFoundError:
        raise BadImageError(f"{name} is missing") from None
    except UnidentifiedImageError:
        raise BadImageError(f"{name} is not an image") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise BadImageError(f"{name} is unreadable ({error})") from None


def as_shown(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit values, which turns the picture white.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def thumbnail(path: Path) -> Image.Image:
    image = open_image(path)
    image.thumbnail((320, 320))
    return image
