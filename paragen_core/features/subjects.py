"""What a model is asked to write about."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from paragen_core.data.prepared import Item
from paragen_core.features.store import Encoded, FeatureStore

Seed = tuple[int, ...]


@dataclass(frozen=True)
class Subject:
    """One thing to write about."""

    encoded: Encoded
    stars: int | None = None
    seed: Seed = ()
    """Decides all that is random about it, so that neither its batch nor its worker does."""

    def varied(self, *numbers: int) -> Self:
        return replace(self, seed=(*self.seed, *numbers))


def seed_of(digest: str) -> Seed:
    return (int(digest[:15], 16),)


def subjects(items: Iterable[Item], features: FeatureStore) -> Iterator[Subject]:
    return (Subject(features[item.digest], item.stars, seed_of(item.digest)) for item in items)
