"""Features on disk: one small memory-mapped file an image, named by the image's content.

No file ever changes when images are added, and a project can link the cache's files as its own.
"""

import shutil
from pathlib import Path

from safetensors.torch import load_file, save_file

from paragen_core.families.recurrent.encoder.regions import Regions
from paragen_core.files import replacing


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / f"{digest}.safetensors"

    def __contains__(self, digest: str) -> bool:
        return self.path(digest).exists()

    def __getitem__(self, digest: str) -> Regions:
        return Regions(**load_file(self.path(digest)))

    def __setitem__(self, digest: str, regions: Regions) -> None:
        with replacing(self.path(digest)) as draft:
            save_file({"features": regions.features.contiguous(), "boxes": regions.boxes.contiguous()}, draft)

    def take_from(self, other: "FeatureStore", digest: str) -> None:
        target = self.path(digest)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(other.path(digest))
        except OSError:  # another file system
            shutil.copyfile(other.path(digest), target)
