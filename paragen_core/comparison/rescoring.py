"""Scoring an earlier model on a project's current validation data."""

from pathlib import Path

from paragen_core.comparison.leads import Scored
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.assessment import assess
from paragen_core.evaluation.bootstrap import resample
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.scorer import Scorer
from paragen_core.features.caching import fill_cache
from paragen_core.features.encoder import reopen_encoder
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import subjects
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.outputs import Outputs


def rescore(folder: Path, outputs: Outputs, config: EvaluateConfig, cache_folder: Path) -> Scored:
    """The model sees the images through its own extractor, which may not be the project's."""
    writer, spec = load_model_folder(folder)
    prepared, features = Prepared(outputs["prepare"]), FeatureStore(outputs["extract"])
    items = prepared.items("val")
    with Meteor() as meteor:
        if spec:
            features = FeatureStore(cache_folder / spec.identity)
            images = {item.digest: outputs.root / prepared.pictures[item.image_id].path for item in items}
            if not all(digest in features for digest in images):
                fill_cache(features, reopen_encoder(spec), images)
        texts = list(writer.write(subjects(items, features)))
        assessment = assess(texts, Scorer([item.references for item in items], meteor))
        return Scored(assessment.figures, resample(assessment.scores, config.resamples, config.seed))
