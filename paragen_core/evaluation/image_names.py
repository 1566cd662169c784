"""Finding an image's entry where one file calls it `7`, and another `photos/COCO_val2014_0007.jpg`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from paragen_core.data.images import IMAGE_SUFFIXES
from paragen_core.errors import UserError, some_of
from paragen_core.files import file_digest, read_json


def _parts(name: str) -> list[str]:
    """From the file's bare name up through its folders."""
    path = PurePosixPath(name.strip().replace("\\", "/"))
    stem = path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name
    return [re.sub(r"^(?:COCO_[a-z]+\d{4}_)?0*(\d+)$", r"\1", stem), *reversed(path.parts[:-1])]


class ByImage[T]:
    def __init__(self, entries: Mapping[str, T]) -> None:
        self._entries, self._by_stem = entries, defaultdict[str, list[str]](list)
        for name in entries:
            self._by_stem[_parts(name)[0]].append(name)

    def find(self, *names: str) -> T | None:
        """By the first of an image's names that fits one entry. Folders must agree as far as both go."""
        for name in filter(None, names):
            if name in self._entries:
                return self._entries[name]
            parts = _parts(name)
            alike = self._by_stem.get(parts[0], [])
            fitting = [self._entries[other] for other in alike if all(map(str.__eq__, parts, _parts(other)))]
            if fitting and all(entry == fitting[0] for entry in fitting):
                return fitting[0]
        return None


def with_file_names(ids: Sequence[str], references: Path) -> list[list[str]]:
    """Each id, and after it the file that a COCO caption file gives for it."""
    content = read_json(references) if references.suffix.lower() == ".json" else None
    listed = content.get("images") if isinstance(content, dict) else None
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    files = {str(entry.get("id")): str(entry.get("file_name") or "") for entry in entries}
    # An image that has several ratings has its stars after its id.
    return [[image, files.get(image, ""), re.sub(r"@\d?$", "", image)] for image in ids]


def image_files(folder: Path, images: Sequence[Sequence[str]]) -> list[tuple[str, Path]]:
    """The digest and the path of each image, given by its names, from anywhere under `folder`."""
    if not folder.is_dir():
        raise UserError(f"{folder} is no folder. Give the one that holds the images.")
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())
    files = ByImage({path.relative_to(folder).as_posix(): path for path in paths})
    found = [files.find(*names[1:], names[0]) for names in images]
    if missing := [names[0] for names, path in zip(images, found, strict=True) if not path]:
        raise UserError(
            f"{folder} has no image, or more than one, for {len(missing):,} ids: {some_of(missing)}. "
            "Name each file by its id."
        )
    return [(file_digest(path), path) for path in found if path]
