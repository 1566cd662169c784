"""Where the stages' outputs lie, and the manifest that says what made each."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from paragen_core.config.section import Section
from paragen_core.files import check_format, file_digest, read_json, value_digest, write_json
from paragen_core.stages.code import code_digest

FORMAT = 1
STAGES = ("prepare", "extract", "pretrain", "train", "generate", "evaluate")
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Recipe:
    """All that a stage's output follows from."""

    stage: str
    params: dict[str, Any]
    code: str
    inputs: dict[str, str]

    @property
    def key(self) -> str:
        return value_digest(asdict(self))[:24]


@dataclass(frozen=True)
class Manifest:
    recipe: Recipe
    id: str
    """Identifies the recipe together with the bytes that it gave."""
    summary: dict[str, Any]


@dataclass(frozen=True)
class Outputs:
    root: Path
    """The project's folder."""

    def __getitem__(self, stage: str) -> Path:
        return self.root / "outputs" / stage

    @property
    def model(self) -> Path:
        return self["generate"] / "model"

    def predictions(self, split: str) -> Path:
        return self["generate"] / f"{split}.json"

    def recipe(self, stage: str, config: Section, *after: str, **inputs: str) -> Recipe:
        inputs |= {earlier: self.manifest(earlier).id for earlier in after}
        return Recipe(stage, config.model_dump(), code_digest(stage, config), inputs)

    def seal(self, recipe: Recipe, summary: Mapping[str, Any]) -> None:
        """The last thing that a stage does."""
        folder = self[recipe.stage]
        files = {p.relative_to(folder).as_posix(): file_digest(p) for p in folder.rglob("*") if p.is_file()}
        files.pop(_MANIFEST, None)
        manifest = Manifest(recipe, value_digest([recipe.key, files])[:24], dict(summary))
        write_json(folder / _MANIFEST, {"format": FORMAT, **asdict(manifest)})

    def manifest(self, stage: str) -> Manifest:
        path = self[stage] / _MANIFEST
        stored = read_json(path)
        check_format(path, stored.get("format"), FORMAT)
        return Manifest(Recipe(**stored["recipe"]), stored["id"], stored["summary"])
