"""A text file beside each image, as `init --data` reads them."""

import os
from collections.abc import Iterable
from pathlib import Path

from paragen_core.errors import UserError, some_of
from paragen_core.files import replacing
from paragen_core.serving.listing import Entry


def _beside(image: Path) -> Path:
    return image.parent / f"{image.stem}.txt"


def lacking_sidecars(entries: Iterable[Entry], overwrite: bool) -> set[Entry]:
    """Of several entries for one image, the first."""
    owners: dict[str, Entry] = {}
    shared = []
    for entry in entries:
        if overwrite or not os.path.lexists(_beside(entry.image)):
            owner = owners.setdefault(os.path.realpath(_beside(entry.image)), entry)
            if owner.image.name != entry.image.name:
                shared.append(f"{owner.image} and {entry.image.name}")
    if shared:
        raise UserError(
            f"These would share a text file: {some_of(shared)}. Rename one of each, or use --out."
        )
    return set(owners.values())


def write_sidecar(image: Path, paragraph: str, overwrite: bool) -> None:
    # Someone may have written one while the earlier images were described.
    if overwrite or not os.path.lexists(_beside(image)):
        with replacing(_beside(image)) as draft:
            draft.write_text(paragraph + "\n", encoding="utf-8")
