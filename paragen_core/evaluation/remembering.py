"""Keeping what does not depend on the model that is scored, for the next one on the same data."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from paragen_core.errors import UserError
from paragen_core.files import read_json, value_digest, write_json


def remembered[T](folder: Path, key: Any, compute: Callable[[], T]) -> T:
    """What `compute` gave for this key before, if its JSON file is still whole."""
    path = folder / f"{value_digest(key)[:24]}.json"
    with suppress(UserError):
        return cast(T, read_json(path))
    write_json(path, value := compute())
    return value
