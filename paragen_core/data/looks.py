"""Telling that two files hold the same picture, whatever their metadata, encoding or size."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SIDE, _COLOUR_SIDE, _CLOSE_SIDE = 32, 8, 96
# In levels of 255. The largest difference counts, not the mean: two products may differ in one word.
_TOLERANCE, _CLOSE_TOLERANCE = 12, 28
_COARSE_TOLERANCE = 2.0
_MOST_CANDIDATES = 8


def look_of(image: Image.Image) -> bytes:
    """A thumbnail of about a kilobyte: brightness, then colour, which encoders keep less well."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).convert("YCbCr")
    brightness, *colours = small.split()
    return brightness.tobytes() + b"".join(c.reduce(_SIDE // _COLOUR_SIDE).tobytes() for c in colours)


def lookalikes(looks: Sequence[bytes], others: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Pairs of places in `looks` and `others` that look the same: the nearest few of each look, in order."""
    # Here, since a bare GPU machine prepares scenes, and may lack SciPy.
    from scipy.spatial import KDTree

    if not looks or not others:
        return
    ours, theirs = (np.frombuffer(b"".join(s), np.uint8).reshape(len(s), -1) for s in (looks, others))
    tree = KDTree(_coarse(theirs))
    reach = _COARSE_TOLERANCE * tree.m**0.5
    distances, nearest = tree.query(_coarse(ours), _MOST_CANDIDATES, distance_upper_bound=reach)
    for row, column in np.argwhere(np.isfinite(distances)):
        other = nearest[row, column]
        if np.abs(theirs[other].astype(np.int16) - ours[row]).max() <= _TOLERANCE:
            yield int(row), int(other)


def _coarse(looks: NDArray[np.uint8]) -> NDArray[np.float32]:
    brightness = looks[:, : _SIDE**2].reshape(len(looks), 8, _SIDE // 8, 8, _SIDE // 8)
    colours = looks[:, _SIDE**2 :].reshape(len(looks), 4, _COLOUR_SIDE // 2, 2, _COLOUR_SIDE // 2)
    parts = [p.mean(axis=(2, 4), dtype=np.float32).reshape(len(looks), -1) for p in (brightness, colours)]
    return np.asarray(np.concatenate(parts, axis=1) - 128, np.float32)


def same_up_close(first: Image.Image, second: Image.Image) -> bool:
    """A second look, for details such as lettering that a thumbnail blurs away."""
    # At half of the smaller one's size, it no longer matters how that was made.
    side = max(1, min(_CLOSE_SIDE, *(length // 2 for length in (*first.size, *second.size))))
    one, other = (
        np.asarray(image.convert("L").resize((side, side), Image.Resampling.BILINEAR), np.int16)
        for image in (first, second)
    )
    return bool(np.abs(one - other).max() <= _CLOSE_TOLERANCE)
