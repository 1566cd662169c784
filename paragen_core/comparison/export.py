"""A model for stock transformers, with a card that gives the scores which it earns there."""

import pkgutil
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from PIL import Image

from paragen_core.comparison.validation import score_systems
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.config.family import UNTAGGED_KIND, families
from paragen_core.data.images import open_image
from paragen_core.data.prepared import Item, Prepared
from paragen_core.errors import UserError
from paragen_core.evaluation.bootstrap import intervals
from paragen_core.evaluation.java import java_command
from paragen_core.evaluation.results import FIGURE_LABELS
from paragen_core.files import write_json
from paragen_core.progress import tracked
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.outputs import Outputs


class Exported(Protocol):
    """What a family's `export` gives."""

    @property
    def card(self) -> str:
        """In Markdown, up to the scores."""

    def write(self, images: Iterable[tuple[Image.Image, int | None]]) -> Iterator[str]:
        """For each picture and rating, what the card's own code writes."""


@dataclass(frozen=True)
class Validation:
    items: Sequence[Item]
    outputs: Outputs
    config: EvaluateConfig
    cache_folder: Path
    is_unseen: bool
    """Whether it is known that the model was trained on none of them."""


def export_model(source: Path, folder: Path, validation: Validation | None) -> None:
    """`folder` appears whole, or not at all."""
    folder = folder.resolve()
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Give a new folder.")
    if folder == Path.cwd():
        raise UserError("The export cannot take the place of the current folder. Give a new one.")
    writer, spec = load_model_folder(source)
    kind = spec.config.kind if spec else UNTAGGED_KIND
    if not (export := families()[kind].export):
        raise UserError(
            f"This model is of the family {kind}, which transformers cannot load. Hand on its model folder "
            "or its MLflow model, or train one that can be exported: paragen run --preset best"
        )
    if validation:
        java_command()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        (draft := Path(scratch, "model")).mkdir()
        exported: Exported = pkgutil.resolve_name(export)(writer, spec, draft)
        del writer
        scores = "This model has not been scored as it decodes here.\n"
        if validation:
            write_json(draft / "scores.json", figures := _score(exported, validation))
            scores = _as_table(figures, validation.is_unseen)
        (draft / "README.md").write_text(f"{exported.card}\n## Scores\n\n{scores}", encoding="utf-8")
        for file in draft.glob("*.safetensors"):  # which their library lets only the owner read
            shutil.copymode(draft / "README.md", file)
        draft.replace(folder)


def _score(exported: Exported, validation: Validation) -> dict[str, Any]:
    items, outputs = validation.items, validation.outputs
    pictures = Prepared(outputs["prepare"]).pictures
    images = ((open_image(outputs.root / pictures[item.image_id].path), item.stars) for item in items)
    texts = list(tracked(exported.write(images), len(items), "writing with the exported model"))
    (scored,) = score_systems([texts], items, outputs, validation.config, validation.cache_folder)
    return {**scored.figures, "images": len(items), "intervals": intervals(scored.resamples)}


def _as_table(figures: dict[str, Any], is_unseen: bool) -> str:
    overlap = "It was not trained on them." if is_unseen else "It may have been trained on some of them."
    lines = [
        f"Of this folder, decoded in batches by the settings above, on {figures['images']:,} validation "
        f"images. {overlap} Validation images may have helped to choose its epoch and its recipe.",
        "",
        "| Score | Value | 95% interval |",
        "|---|---:|---:|",
    ]
    for name, label in FIGURE_LABELS.items():
        if figures.get(name) is not None:
            bounds = " to ".join(f"{bound:.2f}" for bound in figures["intervals"].get(name, ()))
            lines.append(f"| {label} | {figures[name]:.2f} | {bounds} |")
    return "\n".join([*lines, ""])
