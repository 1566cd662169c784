"""Dotted keys, such as train.epochs, in nested dictionaries."""

from collections.abc import Iterator, Mapping
from typing import Any

from paragen_core.errors import UserError

Document = dict[str, Any]


def flatten(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    for key, value in document.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def merge(document: Document, changes: Mapping[str, Any]) -> None:
    """Writes `changes` into `document` key by key, which keeps the user's comments."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), dict):
            merge(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = value


def assign(document: Document, key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for depth, parent in enumerate(parents, 1):
        # A section that is switched off comes on with its defaults.
        if document.get(parent) is None:
            document[parent] = {}
        document = document[parent]
        if not isinstance(document, dict):
            holder = ".".join(parents[:depth])
            raise UserError(f"Cannot set {key}, because {holder} is {document}. Set {holder} itself.")
    document[last] = value
