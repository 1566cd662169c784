"""Predictions and references in COCO's caption formats."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paragen_core.data.readers.json_files import first_keys, json_objects, json_values
from paragen_core.data.readers.rows import is_json_lines, json_lines
from paragen_core.errors import UserError, some_of
from paragen_core.files import write_json
from paragen_core.progress import log
from paragen_core.text.sentences import has_words

_MAX_LENGTH = 5_000
"""ROUGE-L and METEOR take the product of two texts' lengths."""
_MARKER = re.compile(
    r"<(?:start|end|sos|eos|bos|pad|/?s|\|\w+\||end_of_\w+)>|\[(?:CLS|SEP|PAD)\]|\b(?:start|end)seq\b",
    re.IGNORECASE,
)


def write_results(path: Path, predictions: Mapping[str, str]) -> None:
    """COCO's tools match ids by type, and numeric ids are numbers in their reference files."""
    numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", image_id) for image_id in predictions)
    write_json(path, [{"image_id": int(i) if numeric else i, "caption": t} for i, t in predictions.items()])


def _read_rows(path: Path) -> list[Any]:
    if is_json_lines(path):
        return [cells for _, cells in json_lines(path)]
    if any(key.startswith("item.") for key in first_keys(path)):
        return list(json_values(path))
    objects = [cells for _, cells in json_objects(path)]
    annotations = objects[0].get("annotations")
    return annotations if isinstance(annotations, list) else objects


def _read_captions(path: Path) -> list[tuple[str, str]]:
    if not (rows := _read_rows(path)):
        raise UserError(f"{path} must hold a list of image_id and caption, alone or under `annotations`.")
    for number, row in enumerate(rows, 1):
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), int | str)
            and isinstance(row.get("caption"), str)
        ):
            raise UserError(f"{path}: entry {number} needs an image_id, and a caption that is text.")
    return _without_markers([(str(row["image_id"]), row["caption"]) for row in rows], path)


def read_results(path: Path) -> dict[str, str]:
    rows = _read_captions(path)
    if repeated := [image_id for image_id, times in Counter(i for i, _ in rows).items() if times > 1]:
        raise UserError(f"{path} repeats {len(repeated):,} ids: {some_of(repeated)}. Give each image once.")
    return dict(rows)


def _without_markers(rows: list[tuple[str, str]], path: Path) -> list[tuple[str, str]]:
    if marked := sum(bool(_MARKER.search(text)) for _, text in rows):
        log.info(f"{path}: markers such as <start> and <end> are taken out of {marked:,} texts.")
    return [(i, _MARKER.sub(" ", text).strip() if _MARKER.search(text) else text) for i, text in rows]


def check_lengths(predictions: Mapping[str, str], references: Mapping[str, list[str]], opening: str) -> None:
    longest = {image_id: max(map(len, texts)) for image_id, texts in references.items()}
    if long := [i for i, text in predictions.items() if len(text) * longest[i] > _MAX_LENGTH**2]:
        raise UserError(
            f"{opening}: {some_of(long)}. A prediction's characters times its reference's may reach "
            f"{_MAX_LENGTH:,} x {_MAX_LENGTH:,}. Shorten or remove them."
        )


def read_matched(
    predictions_path: Path, references_path: Path, subset: bool = False
) -> tuple[list[str], list[str], list[list[str]]]:
    """Ids, predictions and references, joined by id. A `subset` is of the ids that are predicted."""
    predictions = read_results(predictions_path)
    wanted = [row for row in _read_captions(references_path) if not subset or row[0] in predictions]
    references: dict[str, list[str]] = {}
    for image_id, text in wanted:
        references.setdefault(image_id, []).append(text)
    faults = {
        "have no prediction": [image_id for image_id in references if image_id not in predictions],
        "have no reference": [image_id for image_id in predictions if image_id not in references],
    }
    if found := [f"{len(ids):,} ids {fault} ({some_of(ids)})" for fault, ids in faults.items() if ids]:
        raise UserError(
            f"{predictions_path} and {references_path} must cover the same images, but {' and '.join(found)}."
            + " To score only the predicted ids, add --subset." * (not faults["have no reference"])
        )
    if empty := [i for i, texts in references.items() if not has_words("".join(texts))]:
        raise UserError(f"{references_path} has no words for {some_of(empty)}. Write or remove those.")
    check_lengths(predictions, references, f"{predictions_path} has texts that are too long to score")
    return list(references), [predictions[image_id] for image_id in references], list(references.values())
