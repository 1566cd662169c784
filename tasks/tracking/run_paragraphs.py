"""Reading back all that a run wrote about the validation images, and those images."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow.parquet as pq

from paragen.tasks.tracking.run_records import Records
from paragen.tasks.tracking.run_references import finished_run
from paragen.tasks.tracking.validation_pictures import ValidationPictures, holder_of, pictures_key

_RUNS_KEPT, _VALIDATION_SETS_KEPT = 16, 8


@dataclass(frozen=True)
class Written:
    run_id: str
    name: str
    paragraph: str
    sentences: Sequence[Mapping[str, Any]]
    score: float | None
    """The run's selection score, on this image alone."""
    references: Sequence[str] = ()
    stars: int | None = None
    file: str | None = None
    """Names the image's content, where that is known."""
    has_image: bool = False


@dataclass(frozen=True)
class _Stored:
    written: list[Written]
    key: str
    samples: dict[str, bytes | None]


class ParagraphReader:
    """Keeps what it read last, since a finished run's files do not change."""

    def __init__(self, records: Records) -> None:
        self._records, self._tracker, self._downloading = records, records.tracker, Lock()
        self._stored = lru_cache(_RUNS_KEPT)(self._read)
        self._opened = lru_cache(_VALIDATION_SETS_KEPT)(partial(ValidationPictures, self._tracker))
        self._holders: dict[str, str | None] = {}

    def of(self, run_id: str) -> list[Written]:
        stored = self._stored(run_id)
        if not (pictures := self._pictures(stored.key)):
            return list(stored.written)
        found = [pictures.by_name[one.name] for one in stored.written]
        return [
            replace(one, **vars(picture), has_image=bool(picture.file))
            for one, picture in zip(stored.written, found, strict=True)
        ]

    def jpeg(self, run_id: str, name: str) -> bytes | None:
        stored = self._stored(run_id)
        pictures = self._pictures(stored.key)
        return pictures.jpeg(name) if pictures and name in pictures.by_name else stored.samples.get(name)

    def _pictures(self, key: str) -> ValidationPictures | None:
        """None for runs of 0.3.0 and before, until a later run on their data brings the images."""
        with self._downloading:
            holder = self._holders[key] = self._holders.get(key) or holder_of(self._tracker, key)
            return self._opened(holder) if holder else None

    def _read(self, run_id: str) -> _Stored:
        record = self._records.of(finished_run(self._tracker, run_id))
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(self._tracker.client.download_artifacts(record.id, "evaluate/val.parquet", scratch))
            rows = pq.read_table(table).to_pylist()
        samples, written = {sample.image_id: sample for sample in record.samples}, []
        for row in rows:
            scores = [row[name] for name in record.selection if row.get(name) is not None]
            score = sum(scores) / len(scores) if scores else None
            one = Written(record.id, row["image_id"], row["prediction"], row.get("sentences") or [], score)
            if sample := samples.get(one.name):
                one = replace(one, references=[sample.reference], has_image=bool(sample.jpeg))
            written.append(one)
        key = pictures_key(record.val_version, [one.name for one in written])
        return _Stored(written, key, {name: sample.jpeg for name, sample in samples.items()})


def in_common(*runs: Sequence[Written]) -> list[tuple[Written, ...]]:
    """For each image that all of the runs held out, what each wrote. Their data may differ otherwise."""
    by_name = [{one.name: one for one in run} for run in runs]
    shared = [
        tuple(run[name] for run in by_name) for name in by_name[0] if all(name in run for run in by_name)
    ]
    return [each for each in shared if len({one.file for one in each} - {None}) <= 1]
