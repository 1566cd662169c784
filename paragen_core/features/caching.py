"""Extracting only what the user's cache lacks."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from PIL import Image

from paragen_core.data.images import open_image
from paragen_core.errors import UserError
from paragen_core.features.store import Encoded, FeatureStore
from paragen_core.files import file_digest, reading
from paragen_core.progress import progress_bar

BATCH_SIZE = 16


class Encodes(Protocol):
    """A family's `Encoder`, or the judge's detector."""

    def pixels(self, image: Image.Image) -> Any: ...

    def __call__(self, pixels: Sequence[Any]) -> list[Encoded]: ...


def fill_cache(
    cache: FeatureStore, encoder: Encodes, images: Mapping[str, Path], label: str = "extracting features"
) -> int:
    """Extracts the images, given by digest, that `cache` lacks, and returns how many those were.

    Each batch is stored at once, so an interrupted extraction goes on where it stopped.
    """
    missing = [digest for digest in images if digest not in cache]

    def load(digest: str) -> Any:
        path = images[digest]
        with reading(path):
            if file_digest(path) != digest:
                raise UserError(f"{path} changed after it was prepared. Run the pipeline again.")
        return encoder.pixels(open_image(path))

    with ThreadPoolExecutor() as pool, progress_bar(label) as show:
        upcoming = pool.map(load, missing[:BATCH_SIZE])
        for start in range(0, len(missing), BATCH_SIZE):
            end = start + BATCH_SIZE
            pixels, upcoming = list(upcoming), pool.map(load, missing[end : end + BATCH_SIZE])
            for digest, encoded in zip(missing[start:end], encoder(pixels), strict=True):
                cache[digest] = encoded
            show(start + len(pixels), len(missing))
    return len(missing)
