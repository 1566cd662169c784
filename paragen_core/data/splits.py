"""Which images are for training, validation and test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paragen_core.config.prepare import PrepareConfig
from paragen_core.data.left_out import LeftOut
from paragen_core.data.records import Record, Split
from paragen_core.files import value_digest


def hashed_split(key: str, config: PrepareConfig) -> Split:
    """Depends on nothing but `key` and the parameters, so new data moves no old image."""
    point = int(value_digest([config.seed, key])[:12], 16) / 16**12
    if point < config.val_share:
        return "val"
    return "test" if point >= 1 - config.test_share else "train"


def assign_splits(
    records: Sequence[Record], keys: Mapping[str, str], config: PrepareConfig, left_out: LeftOut
) -> list[Record]:
    """Records that all have a split. `keys` gives each image id its content, so that copies stay together."""
    # A name that all the data shares, as in train.csv, divides nothing.
    undivided = all(record.split == "train" and record.split_is_implied for record in records)
    follow_names = config.split_by == "picture" and not undivided

    def marked(record: Record) -> Split | None:
        return record.split if follow_names or not record.split_is_implied else None

    given: dict[str, set[Split]] = defaultdict(set)
    for record in records:
        if split := marked(record):
            given[keys[record.image_id]].add(split)

    def split_of(record: Record) -> Split:
        key = keys[record.image_id]
        if key not in given:
            return hashed_split(key, config)
        split = marked(record) or min(given[key])
        if split == "train" and config.val_from_train and hashed_split(key, config) == "val":
            return "val"
        return split

    placed = []
    for record in records:
        split = split_of(record)
        if split == "train" and record.split in ("val", "test"):
            left_out.add(
                "texts whose path marks them as held out (prepare.split_by=picture follows such marks)",
                record.image_id,
            )
        else:
            placed.append(replace(record, split=split))
    return placed
