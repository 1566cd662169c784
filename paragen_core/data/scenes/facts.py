"""The facts that a scene has, and those that a text states about it."""

from collections.abc import Iterator

from paragen_core.data.scenes.scene import BACKGROUNDS, COLOURS, COUNTS, PLACES, SHAPES, Scene
from paragen_core.data.scenes.wording import plural
from paragen_core.text.sentences import split_sentences

FACT_KINDS = ("background", "object", "colour", "count", "place")
_SHAPE_NAMES = {name: shape for shape in SHAPES for name in (shape, plural(shape))}
_COUNT_NAMES = {"a": 1, **{name: count for count, name in enumerate(COUNTS, 1)}}


def true_facts(scene: Scene) -> list[str]:
    facts = [f"background {scene.background}"]
    for group in scene.groups:
        facts.append(f"object {group.shape}")
        facts += [f"{kind} {group.shape} {getattr(group, kind)}" for kind in ("colour", "count", "place")]
    return facts


def stated_facts(text: str) -> set[str]:
    """A pronoun means the last shape named. A detail with no shape to belong to is a wrong fact."""
    facts: set[str] = set()
    subject = "nothing"
    for sentence in split_sentences(text):
        facts.update(f"background {word}" for word in sentence if word in BACKGROUNDS)
        named = [position for position, word in enumerate(sentence) if word in _SHAPE_NAMES]
        if not named and sentence[0] not in ("it", "they"):
            subject = "nothing"
        # Words up to a shape's name describe it, and the last shape has the rest of the sentence.
        ends = [position + 1 for position in named[:-1]]
        for start, end in zip([0, *ends], [*ends, len(sentence)], strict=True):
            clause = sentence[start:end]
            for position, word in enumerate(clause):
                if word in _SHAPE_NAMES:
                    subject = _SHAPE_NAMES[word]
                    facts.add(f"object {subject}")
                    counts = [_COUNT_NAMES[w] for w in clause[:position] if w in _COUNT_NAMES]
                    facts.update(f"count {subject} {count}" for count in counts[-1:])
            facts.update(_details(subject, clause))
    return facts


def _details(subject: str, clause: list[str]) -> Iterator[str]:
    yield from (f"colour {subject} {word}" for word in clause if word in COLOURS)
    yield from (f"place {subject} {place}" for place in PLACES if place in " ".join(clause))
