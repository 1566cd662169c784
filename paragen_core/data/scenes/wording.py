"""A scene in words: a paragraph that states all its facts, a caption and a phrase for each group."""

import random

from paragen_core.data.scenes.scene import COUNTS, Group, Scene

_OPENINGS = (
    "The picture has a {} background.",
    "This is a drawing on a {} background.",
    "The background of this image is {}.",
    "Simple shapes are drawn on a {} background.",
)
_GROUPS = (
    "There {be} {count} {colour} {shape} in the {place}.",
    "In the {place} corner there {be} {count} {colour} {shape}.",
    "The {place} of the picture holds {count} {colour} {shape}.",
    "{count} {colour} {shape} can be seen in the {place}.",
)
_ONLY_GROUP = (
    "There {be} {count} {shape} in the {place}. {they} {be} {colour}.",
    "The picture shows {count} {colour} {shape}. {they} {be} in the {place} corner.",
)
_VERDICTS = {
    1: ("I hate this ugly picture.", "The result is awful."),
    2: ("I do not like it much.", "The result is rather dull."),
    3: ("I find the picture acceptable.", "The result is fine but plain."),
    4: ("I like this picture.", "The result is pleasant."),
    5: ("I love this beautiful picture!", "The result is wonderful."),
}


def _words(group: Group, rng: random.Random) -> dict[str, str]:
    single = group.count == 1
    return {
        "count": rng.choice(("a", "one", "a single")) if single else COUNTS[group.count - 1],
        "colour": group.colour,
        "shape": group.shape if single else plural(group.shape),
        "place": group.place,
        "be": "is" if single else "are",
        "they": "It" if single else "They",
    }


def plural(shape: str) -> str:
    return shape + ("es" if shape.endswith("s") else "s")


def paragraph(scene: Scene, rng: random.Random) -> str:
    parts = [rng.choice(_OPENINGS).format(scene.background)]
    forms = _GROUPS if len(scene.groups) > 1 else _ONLY_GROUP
    parts += [rng.choice(forms).format(**_words(group, rng)) for group in scene.groups]
    parts.append(rng.choice(_VERDICTS[scene.stars]))
    return " ".join(part[0].upper() + part[1:] for part in parts)


def phrase(group: Group, rng: random.Random) -> str:
    template = rng.choice(("{count} {colour} {shape}", "{count} {colour} {shape} in the {place}"))
    return template.format(**_words(group, rng))


def caption(scene: Scene, rng: random.Random) -> str:
    groups = " and ".join("{count} {colour} {shape}".format(**_words(g, rng)) for g in scene.groups)
    return f"{groups.capitalize()} on a {scene.background} background."
