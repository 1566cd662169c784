"""Which images are for training, validation and test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paragen_core.config.prepare import PrepareConfig
from paragen_core.data.records import Record, Split
from paragen_core.errors import UserError, some_of
from paragen_core.files import value_digest


def hashed_split(key: str, config: PrepareConfig) -> Split:
    """Depends on nothing but `key` and the parameters, so new data moves no old image."""
    point = int(value_digest([config.seed, key])[:12], 16) / 16**12
    if point < config.val_share:
        return "val"
    return "test" if point >= 1 - config.test_share else "train"


def assign_splits(
    records: Sequence[Record], pictures: Mapping[str, str], config: PrepareConfig, official: bool
) -> tuple[list[Record], list[str]]:
    """Records that all have a split, and the ids of pictures that official splits hold twice.

    `pictures` gives each image id its content, so that copies under other names stay together.
    """
    given: dict[str, set[Split]] = defaultdict(set)
    for record in records:
        if record.split:
            given[pictures[record.image_id]].add(record.split)
    shared = sorted({r.image_id for r in records if len(given.get(pictures[r.image_id], ())) > 1})
    if shared and not official:
        raise UserError(
            f"The same picture is in more than one split: {some_of(shared)}. "
            "Scores would reward remembering it. Keep each picture in one split."
        )

    def split_of(record: Record) -> Split:
        picture = pictures[record.image_id]
        if picture not in given:
            return hashed_split(picture, config)
        split = record.split or min(given[picture])
        if split == "train" and config.val_from_train and hashed_split(picture, config) == "val":
            return "val"
        return split

    return [replace(record, split=split_of(record)) for record in records], shared
