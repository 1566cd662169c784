"""Finding the image that a data file names."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from paragen_core.data.images import IMAGE_SUFFIXES
from paragen_core.data.readers.split_names import split_named, split_on_the_way
from paragen_core.data.records import Split
from paragen_core.errors import UserError, some_of

ELSEWHERE = "_elsewhere"
"""In a project's copy of a data set, this folder holds the images that were named by absolute paths."""


def is_web_address(reference: str) -> bool:
    return bool(re.match(r"(https?|s3|gs)://", reference, re.IGNORECASE))


def clean_reference(reference: str) -> str:
    """One spelling for a path, however it was typed."""
    reference = reference.strip()
    return reference if is_web_address(reference) else posixpath.normpath(reference.replace("\\", "/"))


def copy_of_absolute(folder: Path, path: Path) -> Path:
    return folder / ELSEWHERE / path.relative_to(path.anchor)


def _folded(name: str) -> str:
    """Windows and macOS take names that differ in case, or in how an accent is stored, for one."""
    return unicodedata.normalize("NFC", name).casefold()


class ImageFinder:
    """Looks at the path as written, then for the one file whose path ends like it.

    It looks below `folder`, and then below `root`, the folder of the whole data set.
    Among files of one name it takes the one in a folder of `split`.
    """

    def __init__(self, folder: Path, root: Path | None = None, split: Split | None = None) -> None:
        self.folder, self.root, self.split = folder, root or folder, split
        self._found: dict[str, Path] = {}
        self._claimed: dict[Path, str] = {}

    def find(self, reference: str) -> Path:
        """The image's path. For a missing image, where it was expected."""
        if reference not in self._found:
            self._found[reference] = self._search(clean_reference(reference))
        return self._found[reference]

    def _search(self, reference: str) -> Path:
        written, web = Path(os.path.normpath(self.folder / reference)), is_web_address(reference)
        copies = [
            copy_of_absolute(f, written) for f in (self.root, self.folder) if posixpath.isabs(reference)
        ]
        # Path.is_file raises on an overlong name.
        if exact := next(filter(os.path.isfile, [*copies, written]), None):
            return exact
        *folders, name = (unquote(re.split("[?#]", reference)[0]) if web else reference).split("/")
        from_another_machine = bool(folders) and (not folders[0] or folders[0].endswith(":"))
        namesakes = self._by_name.get(_folded(name), [])
        matches = [path for path in namesakes if self._agrees(folders, path, from_another_machine)]
        if web or (from_another_machine and {"upload", "uploads"} & set(folders)):
            matches = matches or namesakes
        matches = self._likeliest(matches, folders, name)
        if len(matches) > 1:
            raise UserError(f"{reference} could be any of {some_of(matches)}. Write its folder too.")
        if matches and from_another_machine and self._claimed.setdefault(matches[0], reference) != reference:
            raise UserError(
                f"{matches[0]} could be {self._claimed[matches[0]]} or {reference}. Use relative paths."
            )
        return matches[0] if matches else written

    def _folders(self, path: Path) -> tuple[str, ...]:
        return path.parent.relative_to(self.folder if path.is_relative_to(self.folder) else self.root).parts

    def _agrees(self, written: Sequence[str], path: Path, written_is_longer: bool) -> bool:
        """Another machine's path must end in the file's path here; any other must be the end of it."""
        actual = self._folders(path)
        split = split_on_the_way(actual)
        if self.split and split not in (None, self.split) and not path.is_relative_to(self.folder):
            return False  # train/1.jpg is missing, and test/1.jpg is another picture
        longer, shorter = (written, actual) if written_is_longer else (actual, written)
        return len(shorter) <= len(longer) and all(
            _folded(one) == _folded(other) or (split_named(one) or 0) == split_named(other)
            for one, other in zip(reversed(longer), reversed(shorter), strict=False)
        )

    def _likeliest(self, matches: list[Path], folders: Sequence[str], name: str) -> list[Path]:
        def rank(path: Path) -> tuple[bool, ...]:
            return (
                path.is_relative_to(self.folder),
                bool(folders) and path.parent.name == folders[-1],
                name in (path.name, path.stem),
                bool(self.split) and split_on_the_way(self._folders(path)) == self.split,
            )

        best = max(map(rank, matches), default=None)
        return [path for path in matches if rank(path) == best]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in image_files(self.root):
            found.setdefault(_folded(path.name), []).append(path)
            found.setdefault(_folded(path.stem), []).append(path)
        return found


def files_below(folder: Path) -> list[Path]:
    """In a fixed order, but for hidden files and folders."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        if "paragen.yaml" in names:  # a project's copy of its own source is no further data
            folders[:] = [name for name in folders if name not in ("data", "outputs")]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found)


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def image_files(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if is_image_name(path.name)]


def packed_or_not(path: Path) -> Path | None:
    """The file, or else its compressed form."""
    return next(filter(Path.is_file, (path.with_name(path.name + end) for end in ("", ".zip", ".gz"))), None)
