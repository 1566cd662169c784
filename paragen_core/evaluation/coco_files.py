"""Predictions and references in COCO's caption formats."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from paragen_core.errors import UserError, some_of
from paragen_core.files import read_json, write_json
from paragen_core.text.sentences import has_words


def write_results(path: Path, predictions: Mapping[str, str]) -> None:
    """COCO's tools match ids by type, and numeric ids are numbers in their reference files."""
    numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", image_id) for image_id in predictions)
    write_json(path, [{"image_id": int(i) if numeric else i, "caption": t} for i, t in predictions.items()])


def _read_captions(path: Path) -> list[tuple[str, str]]:
    content = read_json(path)
    rows = content.get("annotations") if isinstance(content, dict) else content
    if not isinstance(rows, list) or not rows:
        raise UserError(f"{path} must hold a list of image_id and caption, alone or under `annotations`.")
    for number, row in enumerate(rows, 1):
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), int | str)
            and isinstance(row.get("caption"), str)
        ):
            raise UserError(f"{path}: entry {number} needs an image_id, and a caption that is text.")
    return [(str(row["image_id"]), row["caption"]) for row in rows]


def read_results(path: Path) -> dict[str, str]:
    rows = _read_captions(path)
    if repeated := [image_id for image_id, times in Counter(i for i, _ in rows).items() if times > 1]:
        raise UserError(f"{path} repeats {len(repeated):,} ids: {some_of(repeated)}. Give each image once.")
    return dict(rows)


def read_matched(predictions_path: Path, references_path: Path) -> tuple[list[str], list[list[str]]]:
    """Predictions and their references, joined by id."""
    predictions = read_results(predictions_path)
    references: dict[str, list[str]] = {}
    for image_id, text in _read_captions(references_path):
        references.setdefault(image_id, []).append(text)
    faults = {
        "have no prediction": [image_id for image_id in references if image_id not in predictions],
        "have no reference": [image_id for image_id in predictions if image_id not in references],
    }
    if found := [f"{len(ids):,} ids {fault} ({some_of(ids)})" for fault, ids in faults.items() if ids]:
        raise UserError(
            f"{predictions_path} and {references_path} must cover the same images, but {' and '.join(found)}."
        )
    if empty := [i for i, texts in references.items() if not has_words("".join(texts))]:
        raise UserError(f"{references_path} has no words for {some_of(empty)}. Write or remove those.")
    return [predictions[image_id] for image_id in references], list(references.values())
