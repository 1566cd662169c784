"""The Stanford image-paragraph files, with any Visual Genome regions and COCO captions beside them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from paragen_core.data.left_out import LeftOut
from paragen_core.data.readers.coco import caption_files, captions_by_other_ids
from paragen_core.data.readers.json_files import json_rows, json_values, need
from paragen_core.data.readers.locating import ImageFinder, packed_or_not
from paragen_core.data.readers.visual_genome import (
    IMAGE_DATA_FILE,
    REGIONS_FILE,
    ids_by_coco_id,
    region_phrases,
)
from paragen_core.data.records import SPLITS, Dataset, Record, Split
from paragen_core.errors import UserError

PARAGRAPHS_FILE = "paragraphs_v1.json"


def read_stanford(path: Path, left_out: LeftOut) -> Dataset:
    folder = path.parent
    split_files = {split: folder / f"{split}_split.json" for split in SPLITS}
    splits: dict[str, Split] = {}
    for split, file in split_files.items():
        for image_id in json_values(file):
            if splits.setdefault(str(image_id), split) != split:
                raise UserError(f"{file} lists image {image_id}, which is in another split too.")
    regions, image_data = packed_or_not(folder / REGIONS_FILE), packed_or_not(folder / IMAGE_DATA_FILE)
    captions, by_coco_id = caption_files(folder), ids_by_coco_id(image_data) if image_data else {}
    extra: Iterable[Record] = region_phrases(regions) if regions else ()
    if captions:
        if not image_data:
            raise UserError(
                f"{captions[0]} cannot be used without Visual Genome's {IMAGE_DATA_FILE}: half of these "
                f"images are COCO's under another id, so test images would leak. Put that file in {folder}."
            )
        extra = chain(extra, captions_by_other_ids(captions, by_coco_id, left_out))
    files = [path, *split_files.values(), *filter(None, [regions, image_data]), *captions]
    records = first_reference_only(_records(path, splits), left_out)
    held_out = {image_id for image_id, split in splits.items() if split != "train"}
    held_out |= {twin for twins in by_coco_id.values() if held_out.intersection(twins) for twin in twins}
    safe = (record for record in extra if record.image_id not in held_out)
    return Dataset("Stanford paragraphs", records, files, safe, left_out, official_splits=True)


def _records(path: Path, splits: dict[str, Split]) -> Iterator[Record]:
    finder = ImageFinder(path.parent)
    for row in json_rows(path):
        image_id = str(need(row, "image_id", (int, str)))
        if image_id not in splits:
            raise UserError(f"{path}: image {image_id} is in none of the split files. Add it to one.")
        yield Record(image_id, finder.find(f"{image_id}.jpg"), need(row, "paragraph"), splits[image_id])


def first_reference_only(records: Iterable[Record], left_out: LeftOut) -> Iterator[Record]:
    """Ten ids have two paragraphs. Published scores use one reference, the first."""
    seen: set[str] = set()
    for record in records:
        if record.split == "train" or record.image_id not in seen:
            yield record
        else:
            left_out.add("second paragraphs of held-out images", record.image_id)
        seen.add(record.image_id)
