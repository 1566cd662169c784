"""COCO's caption files, and Karpathy's arrangement of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.data.left_out import LeftOut
from paragen_core.data.readers.json_files import first_keys, json_rows, need
from paragen_core.data.readers.locating import ImageFinder
from paragen_core.data.readers.split_names import plainly_named, split_named, split_on_the_way
from paragen_core.data.readers.table import parse_split
from paragen_core.data.records import Dataset, Record, Split
from paragen_core.errors import UserError


def caption_files(folder: Path) -> list[Path]:
    """Files with COCO's own names, such as annotations/captions_train2017.json."""
    named = sorted([*folder.glob("captions_*.json*"), *folder.glob("annotations/captions_*.json*")])
    return [path for path in named if "images.file_name" in first_keys(path)]


def _image_root(path: Path) -> Path:
    return path.parent.parent if path.parent.name == "annotations" else path.parent


def read_coco(paths: Sequence[Path], left_out: LeftOut, root: Path | None = None) -> Dataset:
    """Several files take their splits from their names."""
    if len(paths) == 1:
        return Dataset("COCO captions", _captions(paths[0], left_out, root), paths, left_out=left_out)
    official = all(re.match(r"captions_(train|val)20\d\d\.", path.name) for path in paths)

    def records() -> Iterator[Record]:
        # The releases of 2014 and 2017 deal the same images and captions differently.
        first_file: dict[tuple[str, Split | None], Path] = {}
        for path in paths:
            within = path.relative_to(root) if root else Path(path.name)
            stated = plainly_named(re.findall("[a-z]+", within.as_posix().lower()))
            split = stated or split_on_the_way(within.parts)
            # People's own files often number their images from 1 each.
            prefix = "" if official else f"{within.with_name(path.name.partition('.')[0]).as_posix()}/"
            for record in _captions(path, left_out, root):
                image_id = prefix + record.image_id
                if first_file.setdefault((image_id, split), path) == path:
                    yield replace(record, image_id=image_id, split=split, split_is_implied=not stated)
                else:
                    left_out.add("captions of images that an earlier file has", image_id)

    return Dataset("COCO captions", records(), paths, left_out=left_out, official_splits=official)


def _captions(path: Path, left_out: LeftOut, root: Path | None = None) -> Iterator[Record]:
    folder = _image_root(path)
    finder = ImageFinder(
        folder, root if root and folder.is_relative_to(root) else None, split_named(path.name)
    )
    names = {str(need(row, "id", (int, str))): need(row, "file_name") for row in json_rows(path, "images")}
    for row in json_rows(path, "annotations"):
        image_id = str(need(row, "image_id", (int, str)))
        if image_id not in names:
            raise UserError(f"{row[0]}: the image {image_id} is not listed under `images`.")
        if row[1].get("is_rejected") or row[1].get("is_precanned"):
            left_out.add("captions marked as rejected or canned", names[image_id])
        else:
            yield Record(image_id, finder.find(names[image_id]), need(row, "caption"))


def captions_by_other_ids(
    paths: Sequence[Path], other_ids: Mapping[str, Sequence[str]], left_out: LeftOut
) -> Iterator[Record]:
    """Captions under the ids that another data set gives their images."""
    for path in paths:
        for record in _captions(path, left_out):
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
