"""evaluate: gives scores with their intervals and controls, and each image's own scores."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

import pandas as pd

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.images import thumbnail
from paragen_core.data.prepared import Item, Prepared
from paragen_core.data.records import TextKind
from paragen_core.evaluation.assessment import assess
from paragen_core.evaluation.bootstrap import intervals, resample
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.controls import blind_paragraph, moved_to_other_images
from paragen_core.evaluation.language import language_statistics
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.results import Results
from paragen_core.evaluation.scorer import Scorer
from paragen_core.evaluation.style import TrainingSentences
from paragen_core.files import value_digest, write_json
from paragen_core.stages.outputs import Outputs

_LENGTH_BIN = 5
_SAMPLES = 12


def evaluate(config: EvaluateConfig, outputs: Outputs) -> None:
    folder, prepared = outputs["evaluate"], Prepared(outputs["prepare"])
    folder.mkdir(parents=True, exist_ok=True)
    results, versions = Results(), {}
    with Meteor() as meteor:
        blind = blind_paragraph([text.text for text in prepared.texts("train")], config.seed)
        known = TrainingSentences(t.text for t in prepared.texts("train", get_args(TextKind)))
        for split in outputs.manifest("generate").summary["splits"]:
            items, predictions = prepared.items(split), read_results(outputs.predictions(split))
            texts = [predictions[item.name] for item in items]
            facts = [item.facts for item in items if item.facts]
            scorer = Scorer([item.references for item in items], meteor)
            model = assess(texts, scorer, facts)
            controls = {
                "blind": [blind] * len(items),
                "wrong_images": moved_to_other_images(texts, [item.stars for item in items], config.seed),
            }
            references = [text for item in items for text in item.references]
            tokenized_references = [text for one_image in scorer.references for text in one_image]
            results.scores[split] = model.figures | known.share_in(texts)
            resamples = resample(model.scores, config.resamples, config.seed)
            resamples.to_parquet(folder / f"{split}_resamples.parquet", index=False)
            results.intervals[split] = intervals(resamples)
            results.controls[split] = {name: assess(t, scorer, facts).figures for name, t in controls.items()}
            results.references[split] = language_statistics(
                references, tokenized_references
            ) | known.share_in(references)
            versions[split] = value_digest([(item.digest, sorted(item.references)) for item in items])[:24]
            per_image = {name: score.per_image for name, score in model.scores.items()}
            frame = pd.DataFrame(
                {"image_id": [item.name for item in items], "prediction": texts, **per_image}
            )
            frame.to_parquet(folder / f"{split}.parquet", index=False)
            if split == "val":
                write_json(folder / "lengths.json", _length_histogram(model=texts, references=references))
                _write_samples(outputs, prepared, items, texts)
    results.save(folder)
    recipe = outputs.recipe("evaluate", config, "prepare", "generate")
    outputs.seal(recipe, {"blind_paragraph": blind, "split_versions": versions})


def _write_samples(outputs: Outputs, prepared: Prepared, items: Sequence[Item], texts: Sequence[str]) -> None:
    """The first by digest, so they are no hand-picked best, and the same for every run on this data."""
    folder, samples = outputs["evaluate"], []
    (folder / "samples").mkdir(exist_ok=True)
    for index, (item, text) in enumerate(zip(items[:_SAMPLES], texts, strict=False)):
        path = prepared.pictures[item.image_id].path
        small = f"samples/{index}.jpg" if path else ""
        if path:
            thumbnail(outputs.root / path).save(folder / small, quality=90)
        sample = {"image_id": item.name, "paragraph": text, "reference": item.references[0]}
        samples.append({**sample, "stars": item.stars, "path": path, "thumbnail": small})
    write_json(folder / "samples.json", samples)


def _length_histogram(**groups: Sequence[str]) -> list[dict[str, float]]:
    """The percentage of each group's texts by length, for `dvc plots`."""
    bins = {
        name: Counter(len(text.split()) // _LENGTH_BIN for text in texts) for name, texts in groups.items()
    }
    return [
        {"words": index * _LENGTH_BIN} | {name: 100 * c[index] / c.total() for name, c in bins.items()}
        for index in range(max(map(max, bins.values())) + 1)
    ]
