"""Telling which format a path holds."""

import os
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers import amazon, coco, folders, stanford, table, visual_genome
from paragen_core.data.readers.json_files import first_keys, json_rows
from paragen_core.data.readers.locating import packed_or_not
from paragen_core.data.readers.rows import content_suffix
from paragen_core.data.records import Dataset
from paragen_core.errors import UserError, some_of

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DATA_SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv", ".parquet")


def read_dataset(path: Path) -> Dataset:
    path = Path(os.path.abspath(path))  # noqa: PTH100  (resolve would follow links out of the data set)
    if not path.exists():
        raise UserError(f"There is no data at {path}. Check the path.")
    return _read_folder(path) if path.is_dir() else _read_file(path)


def _read_folder(folder: Path) -> Dataset:
    if paragraphs := packed_or_not(folder / stanford.PARAGRAPHS_FILE):
        return stanford.read_stanford(paragraphs)
    if tables := folders.metadata_files(folder):
        return folders.read_image_folder(folder, tables)
    if captions := coco.caption_files(folder):
        return coco.read_coco(captions)
    files = [
        file
        for file in sorted(folder.glob("[!.~]*"))
        if content_suffix(file) in _DATA_SUFFIXES
        and not (amazon.is_meta_file(file) or file.name.startswith(visual_genome.IMAGE_DATA_FILE))
    ]
    beside = folders.read_text_beside_images(folder)
    choices = [file.name for file in files] + ["the .txt files beside the images"] * bool(beside.files)
    if len(choices) > 1:
        raise UserError(f"{folder} holds several data sets: {some_of(choices)}. Give the path of one.")
    if not choices:
        raise UserError(f"{folder} holds no table, no JSON file, and no image with a .txt file beside it.")
    return _read_file(files[0]) if files else beside


def _read_file(path: Path) -> Dataset:
    suffix = content_suffix(path)
    if path in folders.metadata_files(path.parent):
        return folders.read_image_folder(path.parent, [path])
    if suffix in _JSON_SUFFIXES:
        return _read_json(path)
    if suffix not in (*_DATA_SUFFIXES, ".txt"):
        raise UserError(f"{path} is in no format that paragen reads. Save a table as CSV in UTF-8.")
    dataset = table.read_table(path)
    if table.is_stanford_copy(path):
        records = stanford.first_reference_only(dataset.records)
        return replace(dataset, format="Stanford paragraphs as CSV", records=records, official_splits=True)
    return dataset


def _read_json(path: Path) -> Dataset:
    if amazon.is_meta_file(path):
        raise UserError(f"{path} describes Amazon's products. Give the reviews file, with this beside it.")
    keys = first_keys(path)
    if {"item.image_id", "item.paragraph"} <= keys and not table.is_header(
        [k.removeprefix("item.") for k in keys]
    ):
        return stanford.read_stanford(path)
    if "item.regions" in keys:
        return visual_genome.read_regions(path)
    if "images.sentences" in keys:
        return coco.read_karpathy(path)
    if "images.file_name" in keys:
        return coco.read_coco([path])
    if "parent_asin" in keys or ("asin" in keys and keys & {"overall", "reviewText"}):
        return amazon.read_amazon(path)
    if any(key.startswith("item.") for key in keys):
        return Dataset("table", table.table_records(path, json_rows(path)), [path])
    return table.read_table(path)
