"""A stage's inputs, with the pretrained networks that a node may have no way to fetch."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from paragen_core.config.family import family_of
from paragen_core.stages.outputs import STAGES, Outputs, Recipe


def files_in(folders: Iterable[Path], root: Path) -> dict[str, Path]:
    found = (path for folder in folders for path in folder.rglob("[!.]*"))
    return {path.relative_to(root).as_posix(): path for path in found if path.is_file()}


def as_networks(files: Mapping[str, Path]) -> dict[str, Path]:
    """An encoder's files, at the place where a node looks for them."""
    from paragen_core.stages.inputs import NETWORKS

    return {f"{NETWORKS}/{name}": path for name, path in files.items()}


def input_files(recipe: Recipe, outputs: Outputs) -> dict[str, Path]:
    """By their path in the folder that a node works in."""
    files = files_in((outputs[stage] for stage in recipe.inputs if stage in STAGES), outputs.root)
    if "extract" in recipe.inputs and family_of(recipe.params).train.uses_networks:
        from paragen_core.features.encoder import reopen_encoder
        from paragen_core.stages.inputs import encoder_spec

        if spec := encoder_spec(outputs):
            files |= as_networks(reopen_encoder(spec).files)
    return files
