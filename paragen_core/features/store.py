"""Encoded images on disk: one small file each, named by the image's content.

No file ever changes when images are added, and a project can link the cache's files as its own.
"""

import shutil
from pathlib import Path

from torch import Tensor

from paragen_core.tensor_files import DamagedFileError, load_tensors, save_tensors

Encoded = dict[str, Tensor]
"""One image, as an encoder gives it."""


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / f"{digest}.safetensors"

    def __contains__(self, digest: str) -> bool:
        """A damaged file counts as none, and so is computed again."""
        try:
            return self.path(digest).exists() and bool(self[digest])
        except DamagedFileError:
            return False

    def __getitem__(self, digest: str) -> Encoded:
        return load_tensors(self.path(digest))

    def __setitem__(self, digest: str, encoded: Encoded) -> None:
        save_tensors(self.path(digest), encoded)

    def take_from(self, other: "FeatureStore", digest: str) -> None:
        target = self.path(digest)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(other.path(digest))
        except OSError:  # another file system
            shutil.copyfile(other.path(digest), target)
