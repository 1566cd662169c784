"""Keeping what is held out away from training."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from paragen_core.data.checking import CheckedImage
from paragen_core.data.images import open_small
from paragen_core.data.looks import lookalikes, same_up_close
from paragen_core.data.records import Record


def shared_pictures(
    ids: Iterable[str], held_out: Iterable[str], images: Mapping[str, CheckedImage]
) -> dict[str, str]:
    """Each of `ids` whose picture is held out too, with the id that it has there."""

    def content(image_id: str) -> str:
        return images[image_id].pixel_digest if image_id in images else image_id

    held = {content(image_id): image_id for image_id in sorted(held_out)}
    shared = {image_id: held[content(image_id)] for image_id in ids if content(image_id) in held}
    others = sorted(image_id for image_id in ids if image_id in images and image_id not in shared)
    return shared | dict(_copies(others, [i for i in held.values() if i in images], images))


def _copies(
    ids: Sequence[str], held_out: Sequence[str], images: Mapping[str, CheckedImage]
) -> Iterator[tuple[str, str]]:
    pairs = lookalikes([images[i].look for i in ids], [images[i].look for i in held_out])
    for place, candidates in groupby(pairs, itemgetter(0)):
        picture = open_small(images[ids[place]].path)
        for _, other in candidates:
            if same_up_close(picture, open_small(images[held_out[other]].path)):
                yield ids[place], held_out[other]
                break


def held_out_texts_in_training(records: Sequence[Record]) -> dict[str, int]:
    """By split. They stay, since two pictures may have one description, but they flatter a model."""

    def plain(record: Record) -> str:
        return "".join(filter(str.isalnum, record.text.casefold()))

    learnt = {plain(record) for record in records if record.split == "train"}
    return {
        split: sum(plain(record) in learnt for record in records if record.split == split)
        for split in ("val", "test")
    }
