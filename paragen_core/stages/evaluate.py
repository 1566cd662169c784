"""evaluate: gives scores with their intervals and controls, and each image's own scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.images import thumbnail
from paragen_core.data.prepared import Item, Prepared
from paragen_core.data.records import Split, TextKind
from paragen_core.evaluation.assessment import Assessment, Assessor
from paragen_core.evaluation.bootstrap import intervals, resample
from paragen_core.evaluation.coco_files import check_lengths, read_results
from paragen_core.evaluation.controls import blind_paragraph, moved_to_other_images
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.remembering import remembered
from paragen_core.evaluation.results import Figures, Results
from paragen_core.evaluation.style import TrainingSentences
from paragen_core.files import value_digest, write_json
from paragen_core.stages.assessing import assessor_for
from paragen_core.stages.code import code_digest
from paragen_core.stages.outputs import Outputs
from paragen_core.text.sentences import only_words, split_sentences

_LENGTH_BIN = 5
_SAMPLES = 12


def evaluate(config: EvaluateConfig, outputs: Outputs, cache_folder: Path) -> None:
    splits = outputs.manifest("generate").summary["splits"]
    predictions = {split: read_results(outputs.predictions(split)) for split in splits}
    summary = write_evaluation(outputs["evaluate"], predictions, outputs, config, cache_folder)
    outputs.seal(outputs.recipe("evaluate", config, "prepare", "generate"), summary)


def write_evaluation(
    folder: Path,
    predictions: Mapping[Split, Mapping[str, str]],
    outputs: Outputs,
    config: EvaluateConfig,
    cache_folder: Path,
) -> dict[str, Any]:
    """Fills `folder` for a system's paragraphs, and returns the summary.

    They are given by split and item name, and may be about a part of a split.
    """
    folder.mkdir(parents=True, exist_ok=True)
    prepared, results, versions = Prepared(outputs["prepare"]), Results(), {}
    kept, method = cache_folder / "controls", [code_digest("evaluate", config), config.model_dump()]
    training = [text.text for text in prepared.texts("train")]
    blind = remembered(kept, [method, training], partial(blind_paragraph, training, config.seed))
    scored = {
        split: [i for i in prepared.items(split) if i.name in own] for split, own in predictions.items()
    }
    for split, items in scored.items():
        _check_lengths({**predictions[split], "the blind control": blind}, items)
    with Meteor(cache_folder) as meteor:
        known = TrainingSentences(t.text for t in prepared.texts("train", get_args(TextKind)))
        for split, written in predictions.items():
            items = scored[split]
            texts = [written[item.name] for item in items]
            references = [text for item in items for text in item.references]
            assess = assessor_for(items, outputs, config, cache_folder, meteor)
            model = assess(texts)
            moved = moved_to_other_images(texts, [item.stars for item in items], config.seed)
            fixed = remembered(
                kept,
                [method, assess.identity, blind],
                partial(_without_a_model, assess, [blind] * len(items)),
            )
            results.scores[split] = model.figures | known.share_in(texts)
            resamples = resample(model.scores, config.resamples, config.seed)
            resamples.to_parquet(folder / f"{split}_resamples.parquet", index=False)
            results.intervals[split] = intervals(resamples)
            results.controls[split] = {"blind": fixed["blind"], "wrong_images": assess(moved).figures}
            results.references[split] = fixed["references"] | known.share_in(references)
            versions[split] = split_version(items)
            frame = _by_image(items, texts, model)
            frame.to_parquet(folder / f"{split}.parquet", index=False)
            if split == "val":
                write_json(folder / "lengths.json", _length_histogram(model=texts, references=references))
                _write_samples(folder, outputs, items, frame)
    results.save(folder)
    return {"blind_paragraph": blind, "split_versions": versions}


def _without_a_model(assess: Assessor, blind: Sequence[str]) -> dict[str, Figures]:
    return {"blind": assess(blind).figures, "references": assess.of_references()}


def split_version(items: Sequence[Item]) -> str:
    """Equal for runs whose scores can be compared."""
    return value_digest([(item.digest, sorted(item.references)) for item in items])[:24]


def _check_lengths(texts: Mapping[str, str], items: Sequence[Item]) -> None:
    """The longest against the longest, since a control moves each text to another image."""
    name = max(texts, key=lambda name: len(texts[name]))
    item = max(items, key=lambda item: max(map(len, item.references)))
    pair = f"the paragraph of {name} and the reference of {item.name}"
    check_lengths({pair: texts[name]}, {pair: item.references}, "Too long to score")


def _by_image(items: Sequence[Item], texts: Sequence[str], model: Assessment) -> pd.DataFrame:
    columns: dict[str, Any] = {"image_id": [item.name for item in items], "prediction": texts}
    columns |= {name: score.per_image for name, score in model.scores.items()}
    if model.verdicts:
        columns["sentences"] = [[verdict.as_json() for verdict in one] for one in model.verdicts]
    return pd.DataFrame(columns)


def _write_samples(folder: Path, outputs: Outputs, items: Sequence[Item], by_image: pd.DataFrame) -> None:
    """The first by digest, so they are no hand-picked best, and the same for every run on this data."""
    prepared, samples = Prepared(outputs["prepare"]), []
    (folder / "samples").mkdir(exist_ok=True)
    for index, (item, row) in enumerate(zip(items, by_image[:_SAMPLES].to_dict("records"), strict=False)):
        path = prepared.pictures[item.image_id].path
        small = f"samples/{index}.jpg" if path else ""
        if path:
            thumbnail(outputs.root / path).save(folder / small, quality=90)
        sample = {"image_id": item.name, "paragraph": row["prediction"], "reference": item.references[0]}
        sample["sentences"] = row.get("sentences", [])
        samples.append({**sample, "stars": item.stars, "path": path, "thumbnail": small})
    write_json(folder / "samples.json", samples)


def _length_histogram(**groups: Sequence[str]) -> list[dict[str, float]]:
    """The percentage of each group's texts by length, for `dvc plots`."""
    bins = {
        name: Counter(len(only_words(split_sentences(text))) // _LENGTH_BIN for text in texts)
        for name, texts in groups.items()
    }
    return [
        {"words": index * _LENGTH_BIN} | {name: 100 * c[index] / c.total() for name, c in bins.items()}
        for index in range(max(map(max, bins.values())) + 1)
    ]
