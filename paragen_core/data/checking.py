"""Decoding every image once, to find the unusable ones and to know each picture again."""

import hashlib
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from paragen_core.data.images import BadImageError, open_small, pixels_to_open_small
from paragen_core.data.looks import look_of
from paragen_core.files import file_digest
from paragen_core.progress import tracked

_MOST_THREADS = 8
_SMALL_PIXELS = 2_500_000


@dataclass(frozen=True, slots=True)
class CheckedImage:
    path: Path
    file_digest: str
    pixel_digest: str
    """Unchanged by tags."""
    look: bytes


def check_images(
    paths: Mapping[str, Path], threads: int | None
) -> tuple[dict[str, CheckedImage], dict[str, str]]:
    """By id: the usable images, and what is wrong with the others."""
    with ThreadPoolExecutor(min(threads or os.cpu_count() or 1, _MOST_THREADS)) as pool:
        small = pool.map(_check_if_small, paths.values())
        # Large ones go through this thread alone, since each thread keeps the memory that it once needed.
        every = (outcome or _check(path) for outcome, path in zip(small, paths.values(), strict=True))
        outcomes = list(tracked(every, len(paths), "checking images"))
    by_id = dict(zip(paths, outcomes, strict=True))
    return (
        {image_id: image for image_id, image in by_id.items() if isinstance(image, CheckedImage)},
        {image_id: fault for image_id, fault in by_id.items() if isinstance(fault, str)},
    )


def _check_if_small(path: Path) -> CheckedImage | str | None:
    try:
        return _check(path) if pixels_to_open_small(path) <= _SMALL_PIXELS else None
    except BadImageError as fault:
        return str(fault)


def _check(path: Path) -> CheckedImage | str:
    try:
        image = open_small(path)
    except BadImageError as fault:
        return str(fault)
    pixels = hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
    return CheckedImage(path, file_digest(path), pixels, look_of(image))
