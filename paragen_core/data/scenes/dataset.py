"""Scenes as a data set."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from paragen_core.config.prepare import PrepareConfig
from paragen_core.data.records import Dataset, Record
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.drawing import draw, save_scene
from paragen_core.data.scenes.facts import true_facts
from paragen_core.data.scenes.scene import PLACES, Scene
from paragen_core.data.splits import hashed_split
from paragen_core.progress import tracked


def draw_scenes(count: int, config: PrepareConfig, folder: Path) -> Dataset:
    folder.mkdir(parents=True, exist_ok=True)
    numbers = tracked(range(count), count, "drawing scenes")
    scenes = [list(_records(number, config, folder)) for number in numbers]
    return Dataset("scenes", [scene[0] for scene in scenes], extra=[r for scene in scenes for r in scene[1:]])


def _records(number: int, config: PrepareConfig, folder: Path) -> Iterator[Record]:
    rng = random.Random(f"{config.seed}/{number}")
    scene = Scene.choose(rng)
    name = f"scene-{number:05}"
    path = folder / f"{name}.png"
    save_scene(draw(scene, rng), path)
    # Split by content, so that no held-out scene has a twin in training.
    split = hashed_split(repr((scene.background, scene.groups)), config)
    record = partial(Record, name, path, split=split, stars=scene.stars)
    yield record(wording.paragraph(scene, rng), facts=true_facts(scene))
    yield record(wording.caption(scene, rng), kind="caption")
    for group in scene.groups:
        yield record(wording.phrase(group, rng), kind="phrase", box=PLACES[group.place])
