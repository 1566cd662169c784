"""What a family's code provides: an `Encoder`, a `Training` with its `Objective`, and a `Writer`.

Its `Family` (config/family.py) holds the sections of params.yaml, and each of those names its code.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from paragen_core.data.prepared import Prepared
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Subject
from paragen_core.training.examples import Examples
from paragen_core.training.objective import Objective
from paragen_core.training.status import Epoch
from paragen_core.training.team import Team


@dataclass(frozen=True)
class Inputs:
    """What the earlier stages gave."""

    prepared: Prepared
    features: FeatureStore
    encoder: EncoderSpec | None
    """None for features that the user brought."""
    weights: Path
    """The folder of the stage before: `pretrain` for training, and `train` for writing."""


class Writer(ABC):
    """From encoded images to prose."""

    @classmethod
    @abstractmethod
    def from_stages(cls, config: Any, inputs: Inputs) -> Self:
        """`config` is the family's generate section."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, decoding: Mapping[str, Any], encoder: EncoderSpec | None) -> Self: ...

    @classmethod
    def untrained(cls, train: Any, generate: Any, encoder: EncoderSpec) -> Self:
        """For a family whose model can write before it has seen any of the user's data."""
        raise NotImplementedError

    @abstractmethod
    def save(self, folder: Path) -> dict[str, Any]:
        """Writes its files into a model folder, and gives the `decoding` that `load` takes."""

    @abstractmethod
    def write(self, subjects: Iterable[Subject]) -> Iterator[str]: ...

    def at_temperature(self, temperature: float) -> Self:
        return self

    @property
    def reads_stars(self) -> bool:
        return False

    @property
    def varies(self) -> bool:
        """Whether another seed gives another paragraph."""
        return False


@dataclass(frozen=True)
class Training:
    objective: Objective
    examples: Examples
    held_out: Examples
    write: Callable[[Iterable[Subject]], Iterator[str]]
    """Writes with the objective's present weights, to choose the epoch."""
    save: Callable[[Path], dict[str, Any]]
    """Writes what `Writer.from_stages` reads, and gives figures for the manifest."""
    diagnose: Callable[[Team], Epoch] = lambda _: {}
    """Further figures for an epoch that is scored. Every worker calls it."""
