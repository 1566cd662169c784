"""Filling this machine's feature cache with the cluster's help."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path

from paragen.tasks.compute.remote.extraction_worker import FEATURES, JUDGE
from paragen.tasks.compute.remote.jobs import carry_out, new_order, temporary
from paragen.tasks.compute.remote.order import part_file
from paragen.tasks.compute.remote.shipping import in_parallel, send
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.project.settings import Settings
from paragen_core.config.evaluate import JudgeConfig
from paragen_core.config.family_sections import ExtractSection
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.judge.detector import Detector
from paragen_core.features.caching import BATCH_SIZE
from paragen_core.features.encoder import open_encoder
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.store import FeatureStore
from paragen_core.outages import OutageError
from paragen_core.progress import log, progress_bar
from paragen_core.stages.outputs import Outputs

_PART_SIZE = 4 * BATCH_SIZE


def extract_on_cluster(settings: Settings, config: ExtractSection, outputs: Outputs) -> None:
    encoder, pictures = open_encoder(config), Prepared(outputs["prepare"]).pictures.values()
    images = {picture.digest: outputs.root / picture.path for picture in pictures}
    if count := _fill(settings, encoder.spec.identity, images, encoder.files, encoder.spec):
        log.info(f"  {count:,} images extracted on the cluster, into the cache")


def judge_on_cluster(settings: Settings, config: JudgeConfig, images: Mapping[str, Path]) -> None:
    detector = Detector(config)
    if count := _fill(settings, detector.identity, images, {f"{JUDGE}/{f.name}": f for f in detector.files}):
        log.info(f"  the judge has looked at {count:,} images on the cluster")


def _fill(
    settings: Settings,
    identity: str,
    images: Mapping[str, Path],
    networks: Mapping[str, Path],
    spec: EncoderSpec | None = None,
) -> int:
    """With the encoder of `spec`, or else with the judge. Gives the number of images that were new."""
    assert settings.cluster
    cache = FeatureStore(settings.feature_cache / identity)
    # The stage itself names an image that has gone or changed since it was prepared.
    images = {digest: path for digest, path in images.items() if digest not in cache and path.is_file()}
    if not images:
        return 0
    with temporary(new_order(settings)) as order:
        storage, job = Storage.of(order), Storage.of_job(order)
        index = send(storage, {**images, **networks})
        weights = {name: digest for name, digest in index.items() if name not in images}
        digests = [digest for digest in images if index[digest] == digest]
        parts = list(batched(digests, _PART_SIZE, strict=False))
        for number, part in enumerate(parts):
            (job / part_file(number)).write(json.dumps(part).encode())
        details = {"parts": len(parts), "spec": spec and spec.model_dump(), "networks": weights}
        collected: set[str] = set()

        def move_to_cache(digest: str) -> str:
            (job / FEATURES / digest).download(cache.path(digest))
            (job / FEATURES / digest).delete()
            return digest

        with progress_bar("extracting on the cluster") as show:

            def collect() -> None:
                """As they come, so that an interrupted extraction goes on where it stopped."""
                collected.update(in_parallel(move_to_cache, list((job / FEATURES).sizes())))
                show(len(collected), len(digests))

            def try_to_collect() -> None:
                with suppress(OutageError):  # the job outlasts a storage that is out of reach just now
                    collect()

            carry_out(
                settings.cluster, replace(order, kind="extract", details=details), meanwhile=try_to_collect
            )
            collect()
    return len(collected)
