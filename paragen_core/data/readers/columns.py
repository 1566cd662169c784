"""Which column of a table holds what."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from paragen_core.data.records import Columns
from paragen_core.errors import UserError, some_of

# The first name wins outright; two of the others are ambiguous.
_NAMES: dict[str, tuple[str, ...]] = {
    "image": (
        *("image", "filename", "imagepath", "imagename", "imagefile"),
        *("filepath", "path", "file", "img", "photo"),
    ),
    "text": ("text", "paragraph", "caption", "description", "review", "reviewtext"),
    "split": ("split", "set", "subset", "partition"),
    "stars": ("stars", "rating", "starrating"),
    "train": ("train", "training", "istrain"),
    "val": ("val", "valid", "validation", "isval", "isvalid"),
    "test": ("test", "testing", "istest"),
}
IMAGE_COLUMNS = _NAMES["image"]
# Tried last, and only in files whose cells can be lists.
_LIST_NAMES = {
    "image": ("images",),
    "text": ("captions", "conversations", "messages", "completion"),
}
_HOW_TO_CHOOSE = (
    "Name the right ones with --image-column and --text-column "
    "(in a project, prepare.source.image_column and text_column)."
)


class NoColumnsError(UserError):
    """The file may be no data set at all."""

    def __init__(self, place: object, names: Sequence[str], columns: Columns) -> None:
        image, text = columns.image or "image", columns.text or "text"
        super().__init__(
            f"{place} needs a header with a column `{image}` and a column `{text}`, but has: "
            f"{some_of((name[:60] for name in names), 60) or 'none'}. {_HOW_TO_CHOOSE}"
        )


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _candidates(role: str, names: Sequence[str], columns: Columns) -> list[str]:
    if chosen := {"image": columns.image, "text": columns.text}.get(role):
        exact = [name for name in names if name.strip() == chosen]
        return exact or [name for name in names if plain(name) and plain(name) == plain(chosen)]
    free = [name for name in names if name.strip() not in (columns.image, columns.text)]
    return [n for n in free if plain(n) == role] or [n for n in free if plain(n) in _NAMES[role]]


def is_header(names: Sequence[str], columns: Columns) -> bool:
    return all(_candidates(role, names, columns) for role in ("image", "text"))


@lru_cache(256)
def roles(path: Path, names: tuple[str, ...], columns: Columns) -> dict[str, str]:
    """The column of each role that has one."""
    found_roles: dict[str, str] = {}
    for role in _NAMES:
        found = _candidates(role, names, columns)
        if not found and role in _LIST_NAMES and not getattr(columns, role):
            found = [name for name in names if plain(name) in _LIST_NAMES[role]]
        if len(found) > 1:
            remedy = f"Name one of them `{role}`."
            if role in _LIST_NAMES:
                remedy = f"It has: {some_of(names, 60)}. {_HOW_TO_CHOOSE}"
            raise UserError(f"{path}: the {role} could be in {' or '.join(found)}. {remedy}")
        if found:
            found_roles[role] = found[0]
    return found_roles


def nested_cells(row: Mapping[str, Any]) -> dict[str, list[Any]]:
    """What lies within objects and lists, under names such as `data.image`."""
    cells: dict[str, list[Any]] = {}
    for name, value in _leaves("", row):
        cells.setdefault(name, []).append(value)
    return cells


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, member)
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(name, member)
    else:
        yield name, value
