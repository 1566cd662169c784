"""Scoring earlier models beside a project's current one, on its current validation data."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.comparison.leads import Scored
from paragen_core.comparison.validation import score_systems
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item, Prepared
from paragen_core.evaluation.coco_files import read_results
from paragen_core.features.caching import fill_cache
from paragen_core.features.encoder import reopen_encoder
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import subjects
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.outputs import Outputs


def rescore(
    folders: Sequence[Path],
    items: Sequence[Item],
    outputs: Outputs,
    config: EvaluateConfig,
    cache_folder: Path,
) -> list[Scored]:
    """The current model and then each of `folders`, on `items` alone and by today's scores."""
    current = read_results(outputs.predictions("val"))
    earlier = [paragraphs_of(folder, items, outputs, cache_folder) for folder in folders]
    return score_systems([[current[i.name] for i in items], *earlier], items, outputs, config, cache_folder)


def paragraphs_of(folder: Path, items: Sequence[Item], outputs: Outputs, cache_folder: Path) -> list[str]:
    """The model sees the images through its own encoder, which may not be the project's."""
    writer, spec = load_model_folder(folder)
    features = FeatureStore(cache_folder / spec.identity if spec else outputs["extract"])
    if spec:
        pictures = Prepared(outputs["prepare"]).pictures
        images = {item.digest: outputs.root / pictures[item.image_id].path for item in items}
        if not all(digest in features for digest in images):
            fill_cache(features, reopen_encoder(spec), images)
    return list(writer.write(subjects(items, features)))
