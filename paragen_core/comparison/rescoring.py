"""Scoring earlier models beside a project's current one, on its current validation data."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paragen_core.comparison.leads import Scored
from paragen_core.comparison.names import as_stored
from paragen_core.comparison.runs import RunRecord, read_evaluation
from paragen_core.comparison.validation import score_systems
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.config.params import Params
from paragen_core.data.prepared import Item, Prepared
from paragen_core.evaluation.coco_files import read_results
from paragen_core.features.caching import fill_cache
from paragen_core.features.encoder import reopen_encoder
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import subjects
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.evaluate import write_evaluation
from paragen_core.stages.outputs import Outputs


def rescore(
    earlier: Sequence[Sequence[str]],
    items: Sequence[Item],
    outputs: Outputs,
    config: EvaluateConfig,
    cache_folder: Path,
) -> list[Scored]:
    """The current model and then the paragraphs of `earlier` ones, on `items` alone and by today's scores."""
    current = read_results(outputs.predictions("val"))
    return score_systems([[current[i.name] for i in items], *earlier], items, outputs, config, cache_folder)


def scored_anew(
    run: RunRecord, texts: Mapping[str, str], outputs: Outputs, params: Params, cache_folder: Path
) -> RunRecord:
    """By today's parameters, on those validation items that `texts` has."""
    with tempfile.TemporaryDirectory() as scratch:
        summary = write_evaluation(Path(scratch), {"val": texts}, outputs, params.evaluate, cache_folder)
        evaluation = read_evaluation(Path(scratch))
    own = {key: value for key, value in run.params.items() if not key.startswith("evaluate.")}
    return replace(
        run,
        params=own | as_stored({"evaluate": params.evaluate.model_dump()}),
        selection=params.evaluate.ranking(params.train.selection.scores),
        val_version=summary["split_versions"]["val"],
        **evaluation,
    )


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
