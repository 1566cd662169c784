"""extract: gives every image as the family's encoder sees it."""

from pathlib import Path
from typing import Any

from paragen_core.config.family_sections import ExtractSection
from paragen_core.data.prepared import IMAGES_FILE, Prepared
from paragen_core.features.caching import fill_cache
from paragen_core.features.encoder import open_encoder
from paragen_core.features.store import FeatureStore
from paragen_core.files import file_digest
from paragen_core.progress import log
from paragen_core.stages.outputs import Outputs


def extract(config: ExtractSection, outputs: Outputs, cache_folder: Path) -> None:
    pictures, store = list(Prepared(outputs["prepare"]).pictures.values()), FeatureStore(outputs["extract"])
    summary: dict[str, Any] = {"extractor": None}
    if config.imported:
        config.code().import_features(outputs.root / config.imported, pictures, store)
    else:
        images, encoder = {p.digest: outputs.root / p.path for p in pictures}, open_encoder(config)
        cache = FeatureStore(cache_folder / encoder.spec.identity)
        extracted = fill_cache(cache, encoder, images)
        log.info(f"  {extracted:,} images extracted, {len(images) - extracted:,} found in the cache")
        for digest in images:
            store.take_from(cache, digest)
        summary = {"extractor": encoder.spec.model_dump(), **encoder.summary}
    outputs.seal(
        outputs.recipe("extract", config, images=file_digest(outputs["prepare"] / IMAGES_FILE)[:24]), summary
    )
