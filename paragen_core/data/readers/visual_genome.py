"""Visual Genome's region descriptions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers.json_files import json_rows, need
from paragen_core.data.readers.locating import ImageFinder, packed_or_not
from paragen_core.data.readers.rows import Row
from paragen_core.data.records import Box, Dataset, Record
from paragen_core.errors import UserError

REGIONS_FILE, IMAGE_DATA_FILE = "region_descriptions.json", "image_data.json"


def read_regions(path: Path) -> Dataset:
    """On their own, the phrases are the texts to learn."""
    records = (replace(record, kind="paragraph") for record in region_phrases(path))
    return Dataset("Visual Genome regions", records, [path])


def _image_id(row: Row) -> str:
    return str(need(row, "image_id" if "image_id" in row[1] else "id", (int, str)))


def region_phrases(path: Path) -> Iterator[Record]:
    """Boxes are in the original images' pixels, so they are kept only where image_data.json gives sizes."""
    finder, image_data = ImageFinder(path.parent), packed_or_not(path.with_name(IMAGE_DATA_FILE))
    rows = json_rows(image_data) if image_data else ()
    sizes = {_image_id(row): (row[1].get("width"), row[1].get("height")) for row in rows}
    for row in json_rows(path):
        image_id = _image_id(row)
        width, height = sizes.get(image_id, (None, None))
        for cells in need(row, "regions", list):
            region = row[0], cells if isinstance(cells, dict) else {}
            box = _box(region, width, height) if width and height else None
            yield Record(
                image_id, finder.find(f"{image_id}.jpg"), need(region, "phrase"), kind="phrase", box=box
            )


def _box(region: Row, image_width: float, image_height: float) -> Box:
    x, y, width, height = (need(region, key, (int, float)) for key in ("x", "y", "width", "height"))
    edges = x / image_width, y / image_height, (x + width) / image_width, (y + height) / image_height
    left, top, right, bottom = (min(1.0, max(0.0, edge)) for edge in edges)
    return left, top, right, bottom


def ids_by_coco_id(path: Path) -> dict[str, list[str]]:
    """Visual Genome holds some COCO images twice."""
    ids = defaultdict(list)
    for row in json_rows(path):
        if (coco_id := row[1].get("coco_id")) is not None:
            ids[str(coco_id)].append(_image_id(row))
    if not ids:
        raise UserError(f"{path} gives no image a coco_id. Use Visual Genome's own file.")
    return ids
