"""Small copies of the validation images, with their references, for people to judge paragraphs by.

The machine that shows them may lack the data, so the first run on each validation set holds them.
"""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from mlflow.entities import ViewType

from paragen.tasks.tracking.tracker import Tracker
from paragen_core.data.images import BadImageError, open_small
from paragen_core.data.prepared import Prepared
from paragen_core.files import value_digest
from paragen_core.progress import tracked
from paragen_core.stages.outputs import Outputs

_ARCHIVE, _INDEX, _HOLDS = "validation_pictures.zip", "index.json", "paragen.holds_pictures"
_LONGEST_SIDE = 512


@dataclass(frozen=True)
class ValidationPicture:
    references: list[str]
    stars: int | None
    file: str | None
    """Its name in the archive. Precomputed features may come with no image."""


def pictures_key(val_version: str, names: Sequence[str]) -> str:
    """A version follows from content alone, and paragraphs find their image by name."""
    return value_digest([val_version, sorted(names)])[:24]


def holder_of(tracker: Tracker, key: str, view: int = ViewType.ALL) -> str | None:
    """A deleted run keeps its files until `mlflow gc`."""
    found = tracker.client.search_runs([tracker.experiment], f"tags.`{_HOLDS}` = '{key}'", view, 1)
    return str(found[0].info.run_id) if found else None


def log_validation_pictures(tracker: Tracker, run_id: str, outputs: Outputs) -> None:
    prepared = Prepared(outputs["prepare"])
    items = prepared.items("val")
    key = pictures_key(tracker.client.get_run(run_id).data.tags["val_version"], [item.name for item in items])
    # A publish that is repeated has dropped the run's artifacts, but not its tags.
    if holder_of(tracker, key, ViewType.ACTIVE_ONLY) not in (None, run_id):
        return
    with tempfile.TemporaryDirectory() as scratch:
        with ZipFile(Path(scratch, _ARCHIVE), "w") as archive:
            paths = {item.digest: prepared.pictures[item.image_id].path for item in items}
            files = {
                digest: _add(archive, f"{digest}.jpg", outputs.root / path)
                for digest, path in tracked(paths.items(), len(paths), "storing validation images")
                if path
            }
            index = {
                i.name: vars(ValidationPicture(i.references, i.stars, files.get(i.digest))) for i in items
            }
            archive.writestr(_INDEX, json.dumps(index))
        tracker.client.log_artifacts(run_id, scratch)
    tracker.log(run_id, tags={_HOLDS: key})


def _add(archive: ZipFile, name: str, path: Path) -> str | None:
    try:
        image = open_small(path)
    except BadImageError:  # it went after `prepare`, which is no reason to lose the run
        return None
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    with archive.open(name, "w") as file:
        image.save(file, "JPEG", quality=80)
    return name


class ValidationPictures:
    def __init__(self, tracker: Tracker, holder: str) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._archive = ZipFile(tracker.client.download_artifacts(holder, _ARCHIVE, self._folder.name))
        index = json.loads(self._archive.read(_INDEX))
        self.by_name = {name: ValidationPicture(**fields) for name, fields in index.items()}

    def jpeg(self, name: str) -> bytes | None:
        file = self.by_name[name].file
        return self._archive.read(file) if file else None
