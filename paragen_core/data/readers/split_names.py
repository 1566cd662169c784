"""One rule for what a name says about a split: the Hugging Face Hub's keywords and separators."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from paragen_core.data.records import Record, Split

_PLAIN_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_KEYWORDS: dict[str, Split] = {**_PLAIN_NAMES, "eval": "test", "evaluation": "test"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(4096)
def split_named(name: str) -> Split | None:
    """`val` for val, val2017, qual_dev and devImages. Nothing for train_val."""
    named = {_KEYWORDS[word] for word in _words(name) if word in _KEYWORDS}
    return max(named) if len(named) == 1 else "test" if named == {"val", "test"} else None


def plainly_named(names: Iterable[str]) -> Split | None:
    """By the first name that is a split's and nothing more. This holds whatever `prepare.split_by` is."""
    return next((_PLAIN_NAMES[name.lower()] for name in names if name.lower() in _PLAIN_NAMES), None)


def split_on_the_way(names: Sequence[str]) -> Split | None:
    """The outermost decides, since test/train may hold pictures of trains."""
    return plainly_named(names) or next(filter(None, map(split_named, names)), None)


def without_split(name: str) -> str:
    """What the parts of one data set have in common."""
    return " ".join(word for word in _words(name) if word not in _KEYWORDS)


def with_implied_splits(
    records: Iterable[Record], root: Path, listed: Mapping[tuple[str, ...], Split], fallback: Split | None
) -> Iterator[Record]:
    """A record without a split takes it from the lists of names, or else from its image's path."""
    records = list(records)
    unplaced = [record for record in records if not record.split]
    by_path: dict[Path, Split | None] = {}
    for absolute in (True, False):
        images = {r.image for r in unplaced if Path(r.image_id).is_absolute() == absolute}
        by_path |= _by_path(images, root, below_root=not absolute)
    for place, record in enumerate(records):
        in_list = listed.get(record.image.parts[-2:]) or listed.get((record.image.name,))
        if not record.split and (split := in_list or by_path[record.image] or fallback):
            records[place] = replace(record, split=split, split_is_implied=True)
    # Whoever gives nothing but val2017 means to train on it.
    if {(r.split, r.split_is_implied) for r in records} in ({("val", True)}, {("test", True)}):
        records = [replace(record, split=None, split_is_implied=False) for record in records]
    yield from records


def _by_path(images: Iterable[Path], root: Path, below_root: bool) -> dict[Path, Split | None]:
    folders = {image: os.path.relpath(image.parent, root).split(os.sep) for image in images}  # noqa: PTH206
    shared = len(os.path.commonprefix(list(folders.values())))  # noqa: RUF071
    by_folder = {image: split_on_the_way(names[shared:]) for image, names in folders.items()}
    if any(by_folder.values()):
        return by_folder
    # One train_station.jpg among others is only a picture.
    if all(split_named(image.stem) for image in folders):
        return {image: split_named(image.stem) for image in folders}
    return {image: split_on_the_way(names) if below_root else None for image, names in folders.items()}
