"""All that decides an image's features. Model folders carry it, and it names the cache."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, SerializeAsAny

from paragen_core.config.family import family_of
from paragen_core.config.family_sections import ExtractSection
from paragen_core.config.keys import assign, flatten
from paragen_core.features.hub import model_digest, model_files
from paragen_core.files import value_digest


def _as_stored(values: Any) -> Any:
    if not isinstance(values, Mapping):
        return values
    section = family_of(values).extract
    return section.model_validate(section.migrated(values))


def _changed(config: ExtractSection, changes: Mapping[str, str]) -> ExtractSection:
    values = config.model_dump()
    for key, value in changes.items():
        assign(values, key, value)
    return config.model_validate(values)


def with_networks(config: ExtractSection, rename: Callable[[str, str], str]) -> ExtractSection:
    """`rename` gets each pretrained network's role and its name."""
    values = dict(flatten(config.model_dump()))
    return _changed(
        config, {key: rename(role, values[key]) for role, (key, _) in config.network_keys.items()}
    )


class EncoderSpec(BaseModel, frozen=True):
    config: Annotated[SerializeAsAny[ExtractSection], BeforeValidator(_as_stored)]
    weights_digest: str
    version: int

    @property
    def identity(self) -> str:
        """The same for the same weights under another name."""
        return value_digest(self.model_dump() | {"config": self.config.canonical()})[:24]

    def renamed(self, rename: Callable[[str, str], str]) -> Self:
        return self.model_copy(update={"config": with_networks(self.config, rename)})

    def located_in(self, folder: Path) -> Self:
        """Where `folder` has each network under the name of its role."""
        return self.renamed(lambda role, _: str(folder / role))


def pin(config: ExtractSection, version: int) -> tuple[EncoderSpec, dict[str, Path]]:
    """With hub models fixed to their commits. Also gives each network's folder, by role."""
    values, folders, revisions = dict(flatten(config.model_dump())), {}, {}
    for role, (name, revision) in config.network_keys.items():
        folders[role], revisions[revision] = model_files(
            values[name], values[revision], f"extract.{name}", config.network_files
        )
    digests = [model_digest(folder, config.network_files) for folder in folders.values()]
    digest = digests[0] if len(digests) == 1 else value_digest(digests)
    return EncoderSpec(config=_changed(config, revisions), weights_digest=digest, version=version), folders
