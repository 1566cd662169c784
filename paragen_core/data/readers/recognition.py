"""Telling which format a path holds."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.data.readers import amazon, coco, folders, stanford, table, visual_genome
from paragen_core.data.readers.columns import NoColumnsError, is_header
from paragen_core.data.readers.json_files import first_keys
from paragen_core.data.readers.locating import (
    clean_reference,
    files_below,
    is_image_name,
    is_web_address,
    packed_or_not,
)
from paragen_core.data.readers.request import Request
from paragen_core.data.readers.rows import (
    JSON_LINES_SUFFIXES,
    content_suffix,
    is_json_lines,
    json_lines,
    lines,
)
from paragen_core.data.readers.shards import shard_rows
from paragen_core.data.readers.split_names import (
    split_named,
    split_on_the_way,
    with_implied_splits,
    without_split,
)
from paragen_core.data.records import Columns, Dataset, Record, Split, Unpack
from paragen_core.errors import UserError, some_of

_JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)
_DATA_SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv", ".parquet", ".xlsx")
_NAMED_BY_USERS = ("table", "image folder", "text files beside images", "COCO captions", "Karpathy JSON")


def read_dataset(path: Path, columns: Columns | None = None, unpack: Unpack | None = None) -> Dataset:
    path = Path(os.path.abspath(path))  # noqa: PTH100  (resolve would follow links out of the data set)
    if not path.exists():
        raise UserError(f"There is no data at {path}. Check the path.")
    request = Request(path if path.is_dir() else path.parent, columns or Columns())
    request = replace(request, unpack=unpack) if unpack else request
    dataset = _read_folder(request) if path.is_dir() else _read_file(path, request)
    if dataset.official_splits or dataset.format not in _NAMED_BY_USERS:
        return dataset
    lists = _split_lists(request.root, dataset.files)
    # A name in two lists is held out.
    listed = {
        Path(clean_reference(line)).parts[-2:]: split for file, split in lists.items() for line in lines(file)
    }
    own = _split_of_file(dataset.files[0], request) if len(dataset.files) == 1 else None
    records = with_implied_splits(dataset.records, request.root, listed, own)
    return replace(dataset, records=records, files=[*dataset.files, *lists])


def _split_of_file(path: Path, request: Request) -> Split | None:
    return split_on_the_way(path.relative_to(request.root).parts)


def _split_lists(folder: Path, used: Sequence[Path]) -> dict[Path, Split]:
    """Files such as val.txt that hold an image's name a line, with the training lists first."""
    named = {
        file: split
        for file in sorted(set(folder.glob("*.txt")) - set(used))
        if (split := split_named(file.stem))
    }
    firsts = {file: next(lines(file), "").strip() for file in named}
    lists = [file for file, first in firsts.items() if is_image_name(first) and "\t" not in first]
    return {file: named[file] for file in sorted(lists, key=lambda file: named[file] != "train")}


def _read_folder(request: Request) -> Dataset:
    folder = request.root
    if paragraphs := packed_or_not(folder / stanford.PARAGRAPHS_FILE):
        return stanford.read_stanford(paragraphs, request.left_out)
    if tables := folders.metadata_files(folder):
        return folders.read_image_folder(tables, request)
    if captions := coco.caption_files(folder):
        return coco.read_coco(captions, request.left_out)
    files = files_below(folder)
    beside = folders.text_files(files, request)
    taken = {text for texts in beside.values() for text in texts.values()}
    has_texts = bool(beside.keys() - {"json"})
    faults: dict[Path, UserError] = {}
    for candidates in _likeliest_first([file for file in files if file not in taken], folder):
        found = _data_sets(candidates, request, faults)
        choices = [str(parts[0].relative_to(folder)) for parts in found]
        if len(choices := choices + ["the text files beside the images"] * has_texts) > 1:
            raise UserError(f"{folder} holds several data sets: {some_of(choices)}. Give the path of one.")
        if choices:
            break
    faults = {file: fault for file, fault in faults.items() if file.suffix != ".txt" or not (found or beside)}
    if not (found or beside):
        raise next(iter(faults.values()), None) or UserError(
            f"{folder} holds no table, no JSON file, and no image with a .txt file beside it."
        )
    for file in faults:
        request.left_out.add("files that are no table of images and texts", file.relative_to(folder))
    return (
        _read_parts(found[0], request) if found else folders.read_text_beside_images(files, beside, request)
    )


def _likeliest_first(files: Sequence[Path], folder: Path) -> Iterator[list[Path]]:
    def of_kind(suffixes: Sequence[str], depths: range) -> list[Path]:
        return [
            file
            for file in files
            if len(file.parts) - len(folder.parts) in depths
            and content_suffix(file) in suffixes
            and not file.name.startswith(("~", visual_genome.IMAGE_DATA_FILE))
            and not (content_suffix(file) in _JSON_SUFFIXES and amazon.is_meta_file(file))
        ]

    yield of_kind(_DATA_SUFFIXES, range(1, 2))
    yield of_kind([".txt"], range(1, 2))
    yield of_kind(_DATA_SUFFIXES, range(2, 4))
    yield of_kind([".tar"], range(1, 4))


def _data_sets(files: Sequence[Path], request: Request, faults: dict[Path, UserError]) -> list[list[Path]]:
    """The files of each data set. Splits and shards whose names otherwise agree are one."""
    families = defaultdict(list)
    for file in files:
        name = file.relative_to(request.root).as_posix()
        is_shard = content_suffix(file) in (".parquet", ".tar") or re.search(r"\d-of-\d", name)
        families[without_split(name) if is_shard or _split_of_file(file, request) else file].append(file)
    found = []
    for members in families.values():
        own = {file: fault for file in members if (fault := _fault(file, request))}
        # Any JSON or .txt file may be something else, but another table with a fault is meant.
        meant = [
            f
            for f, fault in own.items()
            if not isinstance(fault, NoColumnsError) and content_suffix(f) not in (".json", ".txt")
        ]
        if meant or len(own) < len(members):
            # A test split may lack its texts. Any other fault in a part stops the reading.
            own = {file: fault for file, fault in own.items() if isinstance(fault, NoColumnsError)}
            found.append([file for file in members if file not in own])
        faults |= own
    return found


def _fault(path: Path, request: Request) -> UserError | None:
    """What keeps the file from giving a first text."""
    if content_suffix(path) == ".tar":
        return None
    try:
        if next(iter(_read_file(path, Request(request.root, request.columns)).records), None) is None:
            return (
                NoColumnsError(path, [], request.columns)
                if _is_coco(path)
                else UserError(f"{path} holds no texts.")
            )
    except UserError as error:
        return error
    return None


def _is_coco(path: Path) -> bool:
    return content_suffix(path) == ".json" and "images.file_name" in first_keys(path)


def _read_parts(paths: Sequence[Path], request: Request) -> Dataset:
    if len(paths) == 1:
        return _read_file(paths[0], request)
    if _is_coco(paths[0]):
        return coco.read_coco(paths, request.left_out, request.root)

    def records() -> Iterator[Record]:
        for path in paths:
            for record in _read_file(path, request).records:
                # Two parts may each have their own 1.jpg.
                kept = is_web_address(record.image_id) or Path(record.image_id).is_absolute()
                image_id = record.image_id if kept else os.path.relpath(record.image, request.root)
                split = record.split or _split_of_file(path, request)
                yield replace(record, image_id=image_id, split=split)

    return Dataset("table", records(), paths, left_out=request.left_out)


def _read_file(path: Path, request: Request) -> Dataset:
    suffix = content_suffix(path)
    if path in folders.metadata_files(request.root, [""]):
        return folders.read_image_folder([path], request)
    if suffix in _JSON_SUFFIXES and (published := _read_published_json(path, request)):
        return published
    if suffix not in (*_DATA_SUFFIXES, ".txt", ".tar"):
        raise UserError(f"{path} is in no format that paragen reads. Save a table as CSV in UTF-8.")
    rows = shard_rows(path, request) if suffix == ".tar" else table.table_rows(path, request)
    dataset = Dataset("table", table.table_records(path, rows, request), [path], left_out=request.left_out)
    if table.is_stanford_copy(path):
        records = stanford.first_reference_only(dataset.records, request.left_out)
        return replace(dataset, format="Stanford paragraphs as CSV", records=records, official_splits=True)
    return dataset


def _read_published_json(path: Path, request: Request) -> Dataset | None:
    if amazon.is_meta_file(path):
        raise UserError(f"{path} describes Amazon's products. Give the reviews file, with this beside it.")
    keys = set(next(json_lines(path), ("", {}))[1]) if is_json_lines(path) else first_keys(path)
    left_out = request.left_out
    names = [key.removeprefix("item.") for key in keys]
    if {"item.image_id", "item.paragraph"} <= keys and not is_header(names, request.columns):
        return stanford.read_stanford(path, left_out)
    if "item.regions" in keys:
        return visual_genome.read_regions(path)
    if "images.sentences" in keys:
        return coco.read_karpathy(path)
    if "images.file_name" in keys and not request.columns.image:
        return coco.read_coco([path], left_out, request.root)
    if "parent_asin" in keys or ("asin" in keys and keys & {"overall", "reviewText"}):
        return amazon.read_amazon(path, left_out)
    return None
