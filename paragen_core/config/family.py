"""Finding the families of models. Each is a module of `paragen_core.families` that defines FAMILY."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from paragen_core.config.family_sections import (
    ExtractSection,
    GenerateSection,
    PretrainSection,
    TrainSection,
)

FAMILY_STAGES = ("extract", "pretrain", "train", "generate")
UNTAGGED_KIND = "recurrent"
"""Of a section that names none."""
_FOLDER = Path(__file__).parent.parent / "families"


@dataclass(frozen=True)
class Preset:
    source: str
    summary: str
    changes: Mapping[str, Any]
    """How it differs from its family's defaults."""


@dataclass(frozen=True)
class Family:
    """Holds no code that needs torch: each section names the code that its stage runs."""

    extract: type[ExtractSection]
    train: type[TrainSection]
    generate: type[GenerateSection]
    presets: Mapping[str, Preset]
    pretrain: type[PretrainSection] = PretrainSection
    in_presets: Mapping[str, Any] = field(default_factory=dict)
    """Changes that every preset has. A default cannot change: stored files that lack the key mean it."""
    on_scenes: Mapping[str, Any] = field(default_factory=dict)
    """Changes for a new project that draws its own pictures."""
    on_small_data: Mapping[str, Any] = field(default_factory=dict)
    """Changes for a new project whose data is small."""
    estimate: str | None = None
    """`module:name` of a function from the parameters, the prepared data and the cache to seconds by step."""
    benchmark: str | None = None
    """`module:name` of a function that gives figures for `paragen bench`."""
    offline_benchmark: str | None = None
    """The same with no download, where `benchmark` needs one."""
    miniature: str | None = None
    """`module:name` of a function from a preset's parameters and a folder for networks to the changes that
    make it tiny, with no download and no dropout."""
    export: str | None = None
    """`module:name` of a function from a writer, its encoder's spec and an empty folder to an `Exported`."""


@cache
def families() -> dict[str, Family]:
    names = sorted(module.name for module in pkgutil.iter_modules([str(_FOLDER)]) if module.name != "base")
    return {name: import_module(f"paragen_core.families.{name}").FAMILY for name in names}


def family_of(values: Mapping[str, Any]) -> Family:
    kind = values.get("kind", UNTAGGED_KIND)
    if not isinstance(kind, str) or kind not in families():
        raise ValueError(f"kind must be {' or '.join(families())}, not {kind!r}")
    return families()[kind]


def section_of(stage: str, values: Any) -> Any:
    """`values` as the section of that stage in the family that they name."""
    return getattr(family_of(values), stage).model_validate(values) if isinstance(values, Mapping) else values
