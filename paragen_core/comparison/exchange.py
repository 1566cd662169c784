"""Giving a split to a system that was trained elsewhere, and taking its paragraphs back."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from paragen_core.data.prepared import Prepared
from paragen_core.data.records import Split
from paragen_core.errors import UserError, some_of
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.image_names import ByImage
from paragen_core.files import reading, write_json
from paragen_core.progress import log, tracked
from paragen_core.stages.outputs import Outputs

REFERENCES_FILE, IMAGES_FOLDER = "references.json", "images"


def _prepared(outputs: Outputs) -> Prepared:
    if not outputs["prepare"].is_dir():
        raise UserError(
            "This project's data is not prepared yet. Run the pipeline, or only: dvc repro prepare"
        )
    return Prepared(outputs["prepare"])


def _file_name(path: str, digest: str) -> str:
    """The digest keeps apart images of one name."""
    file = PurePosixPath(path)
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', file.stem)[:80]}-{digest[:8]}{file.suffix}" if path else ""


def export_split(outputs: Outputs, split: Split, folder: Path) -> int:
    """Writes the images and a COCO caption file, and returns the number of entries."""
    prepared = _prepared(outputs)
    if not (items := prepared.items(split)):
        raise UserError(f"The {split} split has no paragraphs. Choose another with --split.")
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Give a new folder.")
    (folder / IMAGES_FOLDER).mkdir(parents=True)
    images: list[dict[str, Any]] = []
    for item in tracked(items, len(items), "copying images"):
        path = prepared.pictures[item.image_id].path
        name = _file_name(path, item.digest)
        if name:
            with reading(outputs.root / path):
                content = (outputs.root / path).read_bytes()
            (folder / IMAGES_FOLDER / name).write_bytes(content)
        images.append({"id": item.name, "file_name": name, **({"stars": item.stars} if item.stars else {})})
    captions = [(item.name, text) for item in items for text in item.references]
    annotations = [{"id": n, "image_id": name, "caption": text} for n, (name, text) in enumerate(captions, 1)]
    write_json(
        folder / REFERENCES_FILE, {"info": {"split": split}, "images": images, "annotations": annotations}
    )
    return len(items)


def read_validation_paragraphs(outputs: Outputs, path: Path) -> dict[str, str]:
    """By item name. An entry may give the id or the file, as exported or as in the project."""
    prepared, given = _prepared(outputs), read_results(path)
    by_image, texts = ByImage(given), {}
    for item in prepared.items("val"):
        file = prepared.pictures[item.image_id].path
        # One file cannot stand for several ratings.
        files = (file, _file_name(file, item.digest)) if item.name == item.image_id else ()
        texts[item.name] = by_image.find(item.name, *files)
    if missing := [name for name, text in texts.items() if text is None]:
        raise UserError(
            f"{path} has no paragraph for {len(missing):,} of the {len(texts):,} validation images: "
            f"{some_of(missing)}. Get them with: paragen data export DIR"
        )
    if len(given) > len(texts):
        log.info(f"Left out {len(given) - len(texts):,} paragraphs about images that are not in validation")
    return {name: text or "" for name, text in texts.items()}
