"""extract: gives region features and boxes for every image."""

from collections.abc import Collection
from pathlib import Path

from paragen_core.data.prepared import IMAGES_FILE, Picture, Prepared
from paragen_core.families.recurrent.config.extract import BackboneConfig, ExtractConfig
from paragen_core.families.recurrent.encoder.extractor import Extractor, ExtractorSpec
from paragen_core.families.recurrent.encoder.precomputed import import_features
from paragen_core.features.caching import fill_cache
from paragen_core.features.store import FeatureStore
from paragen_core.files import file_digest
from paragen_core.progress import log
from paragen_core.stages.outputs import Outputs


def extract(config: ExtractConfig, outputs: Outputs, cache_folder: Path) -> None:
    pictures = list(Prepared(outputs["prepare"]).pictures.values())
    store, extractor = FeatureStore(outputs["extract"]), None
    if config.precomputed:
        import_features(outputs.root / config.precomputed, pictures, store)
    else:
        extractor = _from_backbone(config.backbone_config, pictures, outputs, cache_folder).model_dump()
    recipe = outputs.recipe("extract", config, images=file_digest(outputs["prepare"] / IMAGES_FILE)[:24])
    outputs.seal(
        recipe, {"extractor": extractor, "feature_size": store[pictures[0].digest].features.shape[1]}
    )


def _from_backbone(
    config: BackboneConfig, pictures: Collection[Picture], outputs: Outputs, cache_folder: Path
) -> ExtractorSpec:
    images = {picture.digest: outputs.root / picture.path for picture in pictures}
    extractor = Extractor(config)
    cache, store = FeatureStore(cache_folder / extractor.spec.identity), FeatureStore(outputs["extract"])
    extracted = fill_cache(cache, extractor, images)
    log.info(f"  {extracted:,} images extracted, {len(images) - extracted:,} found in the cache")
    for digest in images:
        store.take_from(cache, digest)
    return extractor.spec
