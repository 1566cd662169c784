"""Extracting one part of the images on a node, with a family's encoder or the judge's detector."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from paragen.tasks.compute.remote.order import Order, part_file
from paragen.tasks.compute.remote.storage import Storage

if TYPE_CHECKING:
    from paragen_core.features.caching import Encodes

FEATURES, JUDGE = "features", "judge"
# Ray gives one process many parts, and loading a backbone can take longer than a part.
_EXTRACTORS: dict[str, "Encodes"] = {}


def extract_part(order: Order, number: int) -> None:
    from paragen.tasks.compute.remote.shipping import received
    from paragen_core.features.caching import fill_cache
    from paragen_core.features.store import FeatureStore

    job = Storage.of_job(order)
    digests = json.loads((job / part_file(number)).read() or b"")
    index = {digest: digest for digest in digests} | order.details["networks"]
    with received(Storage.of(order), index, f"{order.id}-{number}") as folder:
        features = FeatureStore(folder / FEATURES)
        fill_cache(features, _extractor(order, folder), {digest: folder / digest for digest in digests})
        for digest in digests:
            (job / FEATURES / digest).upload(features.path(digest))


def _extractor(order: Order, folder: Path) -> "Encodes":
    from paragen_core.config.evaluate import JudgeConfig
    from paragen_core.evaluation.judge.detector import Detector
    from paragen_core.features.encoder import reopen_encoder
    from paragen_core.features.spec import EncoderSpec

    if order.id not in _EXTRACTORS:
        if spec := order.details["spec"]:
            _EXTRACTORS[order.id] = reopen_encoder(EncoderSpec.model_validate(spec).located_in(folder))
        else:
            _EXTRACTORS[order.id] = Detector(JudgeConfig(detector=str(folder / JUDGE)))
    return _EXTRACTORS[order.id]
