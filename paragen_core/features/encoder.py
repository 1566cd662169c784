"""From pictures to named tensors. Each family has its own kind of encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

from PIL import Image

from paragen_core.config.family_sections import ExtractSection
from paragen_core.data.prepared import Picture
from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.features.hub import used_files
from paragen_core.features.spec import EncoderSpec, pin
from paragen_core.features.store import Encoded, FeatureStore


class Encoder[Config: ExtractSection](ABC):
    """Loads its networks on first use, since the cache may hold every image."""

    version: ClassVar[int] = 1
    """Part of the cache's key. Raise it with any change that gives an image other features."""

    def __init__(self, config: Config) -> None:
        self.spec, self.folders = pin(config, self.version)
        self.config, self.device = cast(Config, self.spec.config), best_device()

    @property
    def files(self) -> dict[str, Path]:
        """Those of its networks, by ROLE/NAME."""
        patterns = self.config.network_files
        return {f"{role}/{f.name}": f for role, at in self.folders.items() for f in used_files(at, patterns)}

    @property
    def summary(self) -> dict[str, Any]:
        """What the stage's manifest records of it, beside its spec."""
        return {}

    @abstractmethod
    def pixels(self, image: Image.Image) -> Any:
        """The picture as `__call__` takes it. Several threads call this at once."""

    @abstractmethod
    def __call__(self, pixels: Sequence[Any]) -> list[Encoded]: ...

    def regions(self, encoded: Encoded, count: int | None) -> tuple[Encoded, list[list[float]]]:
        """The first `count` regions alone, and their boxes."""
        if count:
            raise UserError("This model sees the image whole. Leave out --regions.")
        return encoded, [[0.0, 0.0, 1.0, 1.0]]

    @staticmethod
    def import_features(path: Path, pictures: Sequence[Picture], store: FeatureStore) -> None:
        """For a section that has `imported` features."""
        raise NotImplementedError


def open_encoder(config: ExtractSection) -> Encoder[Any]:
    encoder: Encoder[Any] = config.code()(config)
    return encoder


def reopen_encoder(spec: EncoderSpec) -> Encoder[Any]:
    encoder = open_encoder(spec.config)
    if encoder.spec.identity != spec.identity:
        raise UserError(
            f"The network in {', '.join(map(str, encoder.folders.values()))} is not the one that this model "
            "was trained on. Restore its files, or train again."
        )
    return encoder
