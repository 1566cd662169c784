"""COCO's caption files, and Karpathy's arrangement of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers.json_files import first_keys, json_rows, need
from paragen_core.data.readers.locating import ImageFinder
from paragen_core.data.readers.table import parse_split, split_named
from paragen_core.data.records import Dataset, Record
from paragen_core.errors import UserError


def caption_files(folder: Path) -> list[Path]:
    """Files with COCO's own names, such as annotations/captions_train2017.json."""
    named = sorted([*folder.glob("captions_*.json*"), *folder.glob("annotations/captions_*.json*")])
    return [path for path in named if "images.file_name" in first_keys(path)]


def _image_root(path: Path) -> Path:
    return path.parent.parent if path.parent.name == "annotations" else path.parent


def read_coco(paths: Sequence[Path]) -> Dataset:
    """Several files take their splits from their names. One file alone is split by paragen."""
    if len(paths) == 1:
        return Dataset("COCO captions", _captions(paths[0]), paths)
    official = all(re.match(r"captions_(train|val)20\d\d\.", path.name) for path in paths)

    def records() -> Iterator[Record]:
        for path in paths:
            split = next(filter(None, map(split_named, re.findall("[a-z]+", path.name.lower()))), None)
            # People's own files often number their images from 1 each.
            prefix = "" if official else f"{path.name.partition('.')[0]}/"
            yield from (replace(r, image_id=prefix + r.image_id, split=split) for r in _captions(path))

    return Dataset("COCO captions", records(), paths, official_splits=official)


def _captions(path: Path) -> Iterator[Record]:
    finder = ImageFinder(_image_root(path))
    names = {str(need(row, "id", (int, str))): need(row, "file_name") for row in json_rows(path, "images")}
    for row in json_rows(path, "annotations"):
        image_id = str(need(row, "image_id", (int, str)))
        if image_id not in names:
            raise UserError(f"{row[0]}: the image {image_id} is not listed under `images`.")
        yield Record(image_id, finder.find(names[image_id]), need(row, "caption"))


def captions_by_other_ids(paths: Sequence[Path], other_ids: Mapping[str, Sequence[str]]) -> Iterator[Record]:
    """Captions under the ids that another data set gives their images."""
    for path in paths:
        for record in _captions(path):
            ids = other_ids.get(record.image_id, [f"coco-{record.image_id}"])
            yield replace(record, image_id=ids[0], kind="caption")


def read_karpathy(path: Path) -> Dataset:
    official = path.name.startswith(("dataset_coco.", "dataset_flickr8k.", "dataset_flickr30k."))
    return Dataset("Karpathy JSON", _karpathy_records(path), [path], official_splits=official)


def _karpathy_records(path: Path) -> Iterator[Record]:
    finder = ImageFinder(_image_root(path))
    for row in json_rows(path, "images"):
        place, cells = row
        name = need(row, "filename")
        reference = f"{cells['filepath']}/{name}" if cells.get("filepath") else name
        split = parse_split(cells.get("split"), place)
        for sentence in need(row, "sentences", list):
            text = need((place, sentence if isinstance(sentence, dict) else {}), "raw")
            yield Record(reference, finder.find(reference), text, split)
