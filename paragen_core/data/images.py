"""Opening an image as a viewer would show it."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
_LARGE_PIXELS = 3_000_000
_one_large_image = threading.Lock()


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
    """As `open_image`, but a large picture is shrunk, and memory hardly grows with the number of threads."""
    with _opened(path) as image:
        held = image.width * image.height
        if image.format in ("JPEG", "MPO"):
            image.draft(None, (_SMALL_SIDE, _SMALL_SIDE))
            held = held if image.info.get("progressive") else image.width * image.height
        with _one_large_image if held > _LARGE_PIXELS else nullcontext():
            image.load()
            plain = image.mode == "RGB" and not image.has_transparency_data
            factor = max(1, min(image.size) // _SMALL_SIDE)
            ImageOps.exif_transpose(image, in_place=True)
            small = (image if plain else _in_rgb(image)).reduce(factor)
            image.close()
            return small


def as_shown(image: Image.Image) -> Image.Image:
    return _in_rgb(ImageOps.exif_transpose(image))


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(
            Image.new("RGBA", image.size, "white"), image if image.mode == "RGBA" else image.convert("RGBA")
        )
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
