"""A scene as a picture."""

import io
import math
import random
import zlib
from pathlib import Path

from PIL import Image, ImageDraw
from PIL.PngImagePlugin import putchunk

from paragen_core.data.scenes.scene import BACKGROUNDS, COLOURS, PLACES, Scene

SIDE = 128
_OVERSAMPLING = 3
Point = tuple[float, float]


def _ring(corners: int, radii: tuple[float, ...] = (1.0,)) -> list[Point]:
    angles = [2 * math.pi * corner / corners for corner in range(corners)]
    return [
        (radii[i % len(radii)] * math.sin(angle), -radii[i % len(radii)] * math.cos(angle))
        for i, angle in enumerate(angles)
    ]


def _turned_four_ways(points: list[Point]) -> list[Point]:
    turns = [complex(*point) * 1j**quarter for quarter in range(4) for point in points]
    return [(point.real, point.imag) for point in turns]


def _outline(shape: str) -> list[Point]:
    return {
        "circle": _ring(36, (0.95,)),
        "square": _turned_four_ways([(0.85, 0.85)]),
        "triangle": [(0.0, -0.95), (1.0, 0.85), (-1.0, 0.85)],
        "star": _ring(10, (1.1, 0.45)),
        "cross": _turned_four_ways([(1.0, -0.3), (1.0, 0.3), (0.3, 0.3)]),
    }[shape]


def draw(scene: Scene, rng: random.Random) -> Image.Image:
    side = SIDE * _OVERSAMPLING
    image = Image.new("RGB", (side, side), _shade(BACKGROUNDS[scene.background], rng))
    pen = ImageDraw.Draw(image)
    slots = [(0.14, 0.14), (0.36, 0.14), (0.14, 0.36), (0.36, 0.36)]
    for group in scene.groups:
        left, top, _, _ = PLACES[group.place]
        colour = _shade(COLOURS[group.colour], rng)
        for slot_x, slot_y in rng.sample(slots, group.count):
            x, y = left + slot_x + rng.uniform(-0.012, 0.012), top + slot_y + rng.uniform(-0.012, 0.012)
            radius = rng.uniform(0.08, 0.095)
            corners = [((x + radius * u) * side, (y + radius * v) * side) for u, v in _outline(group.shape)]
            pen.polygon(corners, fill=colour)
    return image.reduce(_OVERSAMPLING)


def save_scene(image: Image.Image, path: Path) -> None:
    """As a PNG that Python's zlib packs. Pillow's bytes change, and would change the data's version."""
    image.save(buffer := io.BytesIO(), "PNG", compress_level=0)
    png, packer = buffer.getvalue(), zlib.compressobj(memLevel=9, strategy=zlib.Z_FILTERED)
    start = png.index(b"IDAT")
    with path.open("wb") as file:
        file.write(png[: start - 4])
        putchunk(file, b"IDAT", packer.compress(zlib.decompress(png[start + 4 :])), packer.flush())
        putchunk(file, b"IEND")


def _shade(colour: tuple[int, int, int], rng: random.Random) -> tuple[int, ...]:
    return tuple(channel + rng.randint(-10, 10) for channel in colour)
