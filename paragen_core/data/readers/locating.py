"""Finding the image that a data file names."""

import os
import posixpath
from functools import cached_property
from pathlib import Path

from paragen_core.data.images import IMAGE_SUFFIXES
from paragen_core.errors import UserError, some_of

ELSEWHERE = "_elsewhere"
"""In a project's copy of a data set, this folder holds the images that were named by absolute paths."""


def clean_reference(reference: str) -> str:
    """One spelling for a path, however it was typed."""
    return posixpath.normpath(reference.strip().replace("\\", "/"))


def copy_of_absolute(folder: Path, path: Path) -> Path:
    return folder / ELSEWHERE / path.relative_to(path.anchor)


class ImageFinder:
    """Looks at the path as written, then for the one file below `folder` whose path ends like it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._found: dict[str, Path] = {}
        self._claimed: dict[Path, str] = {}

    def find(self, reference: str) -> Path:
        """The image's path. For a missing image, where it was expected."""
        if reference not in self._found:
            self._found[reference] = self._search(clean_reference(reference))
        return self._found[reference]

    def _search(self, reference: str) -> Path:
        written = Path(os.path.normpath(self.folder / reference))
        if posixpath.isabs(reference) and os.path.isfile(copy := copy_of_absolute(self.folder, written)):  # noqa: PTH113
            return copy
        if os.path.isfile(written):  # noqa: PTH113  (Path.is_file raises on an overlong name)
            return written
        parts = reference.split("/")
        from_another_machine = posixpath.isabs(reference) or parts[0].endswith(":")
        matches = [
            path
            for path in self._by_name.get(parts[-1], ())
            # Such a path must end in the file's path here; any other must be the end of it.
            if _ends_with(parts, list(path.relative_to(self.folder).parts), from_another_machine)
        ]
        if len(matches) > 1:
            raise UserError(f"{reference} could be any of {some_of(matches)}. Write its folder too.")
        if matches and from_another_machine and self._claimed.setdefault(matches[0], reference) != reference:
            raise UserError(
                f"{matches[0]} could be {self._claimed[matches[0]]} or {reference}. Use relative paths."
            )
        return matches[0] if matches else written

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in image_files(self.folder):
            found.setdefault(path.name, []).append(path)
            found.setdefault(path.stem, []).append(path)
        return found


def _ends_with(written: list[str], actual: list[str], written_is_longer: bool) -> bool:
    longer, shorter = (written[:-1], actual[:-1]) if written_is_longer else (actual[:-1], written[:-1])
    return longer[len(longer) - len(shorter) :] == shorter


def image_files(folder: Path) -> list[Path]:
    """Every image below `folder`, in a fixed order, but for hidden files and folders."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        if "paragen.yaml" in names:  # a project's copy of its own source is no further data
            folders[:] = [name for name in folders if name not in ("data", "outputs")]
        found += [Path(parent, n) for n in names if n.lower().endswith(IMAGE_SUFFIXES) and n[0] != "."]
    return sorted(found)


def packed_or_not(path: Path) -> Path | None:
    """The file, or else its compressed form."""
    return next(filter(Path.is_file, (path.with_name(path.name + end) for end in ("", ".zip", ".gz"))), None)
