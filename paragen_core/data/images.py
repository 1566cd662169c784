"""Opening an image as a viewer would show it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from paragen_core.errors import UserError

MAX_PIXELS = 120_000_000
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp"),
    *(".tif", ".tiff", ".avif", ".heic", ".heif"),
)
_SMALL_SIDE = 256


class BadImageError(UserError):
    """An image that is missing, damaged or too large."""


@cache
def _formats() -> tuple[str, ...]:
    """Pillow would otherwise hand some formats, such as EPS, to outside programs."""
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)
    return "JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[Image.Image]:
    name = source if isinstance(source, Path) else "The image"
    too_large = BadImageError(f"{name} has more than {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=_formats()) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except FileNotFoundError:
        raise BadImageError(f"{name} is missing") from None
    except UnidentifiedImageError:
        raise BadImageError(f"{name} is not an image") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise BadImageError(f"{name} is unreadable ({str(error).strip()})") from None


def open_image(source: Path | BinaryIO) -> Image.Image:
    """The picture in RGB, upright, with transparency on white, whatever the file is named."""
    with _opened(source) as image:
        return as_shown(image)


def open_small(path: Path) -> Image.Image:
    """As `open_image`, but a large picture is shrunk, and as early as its format allows."""
    with _opened(path) as image:
        image.draft(None, (_SMALL_SIDE, _SMALL_SIDE))
        factor = max(1, min(image.size) // _SMALL_SIDE)
        if factor > 1 and image.mode in ("RGB", "RGBA", "L", "CMYK") and "transparency" not in image.info:
            image.load()
            return as_shown(image.reduce(factor))
        return as_shown(image).reduce(factor)


def pixels_to_open_small(path: Path) -> int:
    """How many `open_small` holds at once. Only a plain JPEG shrinks while it is decoded."""
    with _opened(path) as image:
        if not image.info.get("progressive"):
            image.draft(None, (_SMALL_SIDE, _SMALL_SIDE))
        return image.width * image.height


def as_shown(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips. Files seldom say how many bits they use, so the values must."""
    values = np.asarray(image)
    if image.mode == "F":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    low, high = min(0.0, float(values.min())), float(values.max())
    depths = (1, 256, 4096, 65536) if image.mode == "F" else (256, 4096, 65536)
    # Resampling leaves floats a little beyond their range.
    slack = 1.05 if image.mode == "F" else 1
    white = next((depth for depth in depths if high - low < depth * slack), high - low)
    scaled = np.subtract(values, low, dtype=np.float32)
    scaled *= 256 / white
    return Image.fromarray(scaled.clip(0, 255, out=scaled).astype(np.uint8))


def thumbnail(path: Path) -> Image.Image:
    image = open_small(path)
    image.thumbnail((320, 320))
    return image
