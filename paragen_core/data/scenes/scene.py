"""What a scene holds."""

import random
from dataclasses import dataclass
from typing import Self

SHAPES = ("circle", "square", "triangle", "star", "cross")
COLOURS = {
    "red": (220, 40, 40),
    "green": (40, 165, 70),
    "blue": (45, 90, 225),
    "yellow": (240, 205, 30),
    "purple": (155, 60, 195),
}
BACKGROUNDS = {"white": (245, 245, 245), "grey": (140, 140, 140), "black": (20, 20, 20)}
PLACES = {
    "top left": (0.0, 0.0, 0.5, 0.5),
    "top right": (0.5, 0.0, 1.0, 0.5),
    "bottom left": (0.0, 0.5, 0.5, 1.0),
    "bottom right": (0.5, 0.5, 1.0, 1.0),
}
COUNTS = ("one", "two", "three")


@dataclass(frozen=True)
class Group:
    """Shapes of one kind and colour, together in one place."""

    shape: str
    colour: str
    count: int
    place: str


@dataclass(frozen=True)
class Scene:
    background: str
    groups: tuple[Group, ...]
    """In reading order. No two have the same shape, so a shape's name identifies its group."""
    stars: int

    @classmethod
    def choose(cls, rng: random.Random) -> Self:
        size = rng.choice((1, 2, 2, 3, 3))
        places = sorted(rng.sample(list(PLACES), size), key=list(PLACES).index)
        groups = tuple(
            Group(shape, rng.choice(list(COLOURS)), rng.randint(1, len(COUNTS)), place)
            for shape, place in zip(rng.sample(SHAPES, size), places, strict=True)
        )
        return cls(rng.choice(list(BACKGROUNDS)), groups, stars=rng.randint(1, 5))
