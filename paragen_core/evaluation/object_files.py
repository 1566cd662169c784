"""Reading people's labels of objects, and the other words for those objects."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from paragen_core.errors import UserError, some_of
from paragen_core.evaluation.image_names import ByImage
from paragen_core.evaluation.objects import ObjectLabels
from paragen_core.files import read_json, reading
from paragen_core.progress import log

Labels = dict[str, set[str]]
"""By the name of an image."""

_COLUMN = "objects"
_FORMS = f"COCO instances, a JSON map from image to a list of names, or a table with a column `{_COLUMN}`"


def read_object_labels(path: Path, synonyms: Path | None, images: Sequence[Sequence[str]]) -> ObjectLabels:
    """Each image is given by all its names, such as its id and its path."""
    readings, objects = read_labels(path)
    options = ([table.find(*names) for names in images] for table in map(ByImage, readings))
    labels = max(options, key=lambda found: sum(one is not None for one in found))
    if (unlabelled := labels.count(None)) == len(labels):
        raise UserError(
            f"{path} labels none of these images, such as {some_of((names[0] for names in images), 3)}. "
            "Name each image there by its id or its file."
        )
    if unlabelled:
        log.info(
            f"  {path.name} has no labels for {unlabelled:,} of {len(labels):,} images; CHAIR leaves them out"
        )
    return ObjectLabels(
        labels, {name: name for name in objects} | (read_synonyms(synonyms) if synonyms else {})
    )


def read_labels(path: Path) -> tuple[list[Labels], set[str]]:
    """The labels under each name that the file gives images, and all the objects that it knows."""
    try:
        content = read_json(path) if path.suffix.lower() == ".json" else _table(path)
        if isinstance(content, dict) and "categories" in content:
            return _coco(content)
        if isinstance(content, dict):
            readings = [{image: _names(cell) for image, cell in content.items()}]
        else:
            readings = _columns(pd.DataFrame(content))
        return readings, set[str]().union(*readings[0].values())
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{path} must hold {_FORMS}. ({type(error).__name__}: {error})") from None


def _table(path: Path) -> pd.DataFrame:
    with reading(path):
        if (suffix := path.suffix.lower()) == ".parquet":
            return pd.read_parquet(path)
        if suffix == ".jsonl":
            return pd.read_json(path, lines=True, dtype=False)
        return pd.read_csv(path, sep="\t" if suffix == ".tsv" else ",", dtype=str, keep_default_na=False)


def _columns(table: pd.DataFrame) -> list[Labels]:
    """Any other column may be the one that names the images. An empty cell is no label; `[]` is."""
    table = table.rename(columns=lambda name: str(name).strip().lower())
    cells = [
        None if cell is None or isinstance(cell, float) or not str(cell).strip() else _names(cell)
        for cell in table.pop(_COLUMN)
    ]
    readings = []
    for _, column in table.items():
        labels: Labels = defaultdict(set)
        for image, names in zip(column, cells, strict=True):
            if names is not None:
                labels[str(image)] |= names
        readings.append(dict(labels))
    return readings


def _coco(content: Mapping[str, Any]) -> tuple[list[Labels], set[str]]:
    names = {category["id"]: _plain(category["name"]) for category in content["categories"]}
    by_id: Labels = {str(image["id"]): set() for image in content.get("images", [])}
    for annotation in content["annotations"]:
        by_id.setdefault(str(annotation["image_id"]), set()).add(names[annotation["category_id"]])
    by_file = {i["file_name"]: by_id[str(i["id"])] for i in content.get("images", []) if "file_name" in i}
    return [by_file, by_id], set(names.values())


def _plain(name: str) -> str:
    return " ".join(name.strip("[]'\" ").lower().split())


def _names(cell: str | Iterable[str]) -> set[str]:
    return set(map(_plain, re.split("[,;|]", cell) if isinstance(cell, str) else cell)) - {""}


def read_synonyms(path: Path) -> dict[str, str]:
    """The object that each word or phrase means."""
    if path.suffix.lower() != ".json":
        with reading(path):
            lines = [line.split(",") for line in path.read_text(encoding="utf-8-sig").splitlines()]
        pairs = [(word, words[0]) for words in lines for word in words]
    else:
        content = read_json(path)
        try:
            pairs = []
            for key, value in content.get("synonym_to_class", content).items():
                pairs += [(key, value)] if isinstance(value, str) else [(word, key) for word in (key, *value)]
            pairs = [(_plain(word), _plain(name)) for word, name in pairs]
        except (AttributeError, TypeError):
            raise UserError(
                f"{path} must map each object to a list of words, or each word to its object."
            ) from None
    return {_plain(word): _plain(name) for word, name in pairs if _plain(word) and _plain(name)}
