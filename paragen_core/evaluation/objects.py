"""CHAIR (Rohrbach et al. 2018): the objects that paragraphs mention, against people's labels."""

from collections.abc import Iterator, Mapping, Sequence, Set

from paragen_core.evaluation.scorer import Score, percentage
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.word_classes import COLOURS, Kind, singular, words_of

# Rohrbach's exceptions: these name no train and no plate, and a baby elephant is no person.
_NO_OBJECTS = ("train track", "home plate")
_QUALIFIERS = {"baby": None, "adult": None, "passenger": {"train", "jet"}}
_ANIMALS = {
    "animal",
    "bear",
    "bird",
    "cat",
    "cow",
    "cub",
    "dog",
    "elephant",
    "giraffe",
    "horse",
    "sheep",
    "zebra",
}


def _words(text: str) -> list[str]:
    """In the singular. "Orange" stays only where it is the fruit."""
    words = [word for sentence in sentences_as_written(text) for word in words_of(sentence)]
    return [
        singular(part.removesuffix("'s"))
        for word in words
        for part in ("," if word.text in COLOURS and word.kind is not Kind.NOUN else word.text).split("-")
    ]


def _key(name: str) -> tuple[str, ...]:
    return tuple(map(singular, name.lower().replace("-", " ").replace("_", " ").split()))


class ObjectLabels:
    def __init__(self, labels: Sequence[Set[str] | None], names: Mapping[str, str]) -> None:
        """`labels` has each image's objects, or None. `names` gives the object that a phrase means."""
        self.labels = labels
        self._names: dict[tuple[str, ...], str | None] = dict.fromkeys(map(_key, _NO_OBJECTS))
        self._names |= {_key(words): name for words, name in names.items()}
        self._longest = max(map(len, self._names))

    def mentions(self, text: str) -> list[str]:
        found = list(self._matches(_words(text)))
        has_toilet = any(name == "toilet" for _, name in found)
        return [name for words, name in found if name and not (words == ("seat",) and has_toilet)]

    def _matches(self, words: Sequence[str]) -> Iterator[tuple[tuple[str, ...], str | None]]:
        start = 0
        while start < len(words):
            phrases = (tuple(words[start : start + size]) for size in range(self._longest, 0, -1))
            phrase = next((phrase for phrase in phrases if phrase in self._names), ())
            following = "".join(words[start + 1 : start + 2])
            qualifies = words[start] in _QUALIFIERS and following in (_QUALIFIERS[words[start]] or _ANIMALS)
            if phrase and not qualifies:
                yield phrase, self._names[phrase]
            start += max(1, len(phrase))

    def scores(self, texts: Sequence[str]) -> dict[str, Score]:
        """Images without labels take no part."""
        said = [[] if true is None else self.mentions(t) for t, true in zip(texts, self.labels, strict=True)]
        truths = [true or frozenset[str]() for true in self.labels]
        wrong = [sum(name not in true for name in names) for names, true in zip(said, truths, strict=True)]
        named = [len(true & set(names)) for names, true in zip(said, truths, strict=True)]
        return {
            "chair_i": percentage(wrong, list(map(len, said))),
            "chair_s": percentage(list(map(bool, wrong)), [true is not None for true in self.labels]),
            "object_recall": percentage(named, list(map(len, truths))),
        }
