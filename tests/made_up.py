"""Results with made-up scores on really prepared scenes, which reach MLflow by the real publishing code."""

import shutil
from dataclasses import asdict
from unittest.mock import patch

import numpy as np
import pandas as pd
from optuna.trial import TrialState

from paragen.tasks.sweeps.search import Search
from paragen.tasks.sweeps.summary import SweepRun, summarise
from paragen.tasks.sweeps.trials import Outcome
from paragen.tasks.tracking import publishing
from paragen_core.comparison.names import trial_name
from paragen_core.config.params import validate
from paragen_core.config.sweep import Sweep, with_changes
from paragen_core.data.images import thumbnail
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.bootstrap import intervals
from paragen_core.evaluation.results import FIGURE_LABELS, Results
from paragen_core.evaluation.verdicts import Verdict
from paragen_core.files import value_digest, write_json
from paragen_core.stages.evaluate import split_version
from paragen_core.stages.prepare import prepare

RESAMPLES = 100


def prepare_scenes(project, count=40):
    changes = [f"prepare.source.count={count}", "prepare.val_share=0.25", f"evaluate.resamples={RESAMPLES}"]
    document, params = project.edited_params(None, changes)
    project.save_params(document)
    shutil.rmtree(project.outputs["prepare"], ignore_errors=True)
    prepare(params.prepare, project.outputs)


def publish_made_up(project, score, changes=None):
    """Gives the id of a run whose scores all lie near `score`. It has no model."""
    write_outputs(project, score, changes or {})
    with patch.object(publishing, "_log_model"):
        return publishing.publish(project)


def write_outputs(project, score, changes):
    outputs, params = project.outputs, validate(with_changes(project.edited_params(None, [])[0], changes))
    for stage in ("extract", "pretrain", "train", "generate", "evaluate"):
        shutil.rmtree(outputs[stage], ignore_errors=True)
        outputs[stage].mkdir()
    luck = np.random.default_rng(int(value_digest(params.train.model_dump())[:8], 16)).uniform(0.8, 1.2)
    history = [
        {"epoch": n, "learning_rate": 0.1, "val_loss": 2 + 9 * luck / n, "val_selection": 30 - 20 * luck / n}
        for n in range(1, 6)
    ]
    write_json(outputs["train"] / "history.json", history)
    outputs.seal(outputs.recipe("extract", params.extract, "prepare"), {})
    outputs.seal(outputs.recipe("pretrain", params.pretrain, "prepare"), {})
    machine = {"device": "cpu", "workers": 0, "threads": 1}
    outputs.seal(outputs.recipe("train", params.train, "prepare", "extract"), machine)
    outputs.seal(outputs.recipe("generate", params.generate, "train"), {"splits": params.generate.splits})
    results = Results()
    versions = {split: _write_split(outputs, split, score, results) for split in params.generate.splits}
    results.save(outputs["evaluate"])
    outputs.seal(outputs.recipe("evaluate", params.evaluate, "generate"), {"split_versions": versions})


def _write_split(outputs, split, score, results):
    """All runs share the luck of the images, of spread 2, and have their own of spread 0.3."""
    folder, prepared = outputs["evaluate"], Prepared(outputs["prepare"])
    items, level = prepared.items(split), score - 1.0 * (split == "test")
    figures = {name: 0.0 if "sentences" in name or "4grams" in name else level for name in FIGURE_LABELS}
    shared, own = np.random.default_rng(0), np.random.default_rng(round(1000 * score))
    noise = shared.normal(0, 2, (RESAMPLES, 1)) + own.normal(0, 0.3, (RESAMPLES, 1))
    resamples = pd.DataFrame((1 + noise / level) * list(figures.values()), columns=list(figures))
    resamples.to_parquet(folder / f"{split}_resamples.parquet")
    results.scores[split], results.intervals[split] = figures, intervals(resamples)
    results.controls[split] = {name: dict.fromkeys(figures, 1.0) for name in ("blind", "wrong_images")}
    results.references[split] = {"words": 30.0}
    verdicts = [Verdict("There is a shape.", {"shape": True}), Verdict("It is a star.", {"star": False})]
    text, sentences = " ".join(one.sentence for one in verdicts), [one.as_json() for one in verdicts]
    by_image = pd.DataFrame({"image_id": [item.name for item in items], "prediction": text})
    by_image = by_image.assign(**dict.fromkeys(("fidelity", "cider"), own.normal(level, 5, len(items))))
    by_image.assign(sentences=[sentences] * len(items)).to_parquet(folder / f"{split}.parquet")
    if split == "val":
        (folder / "samples").mkdir()
        samples = []
        for index, item in enumerate(items[:3]):
            small, path = f"samples/{index}.jpg", prepared.pictures[item.image_id].path
            thumbnail(outputs.root / path).save(folder / small)
            texts = {"paragraph": text, "reference": item.references[0], "sentences": sentences}
            samples.append({"image_id": item.name, "path": path, "thumbnail": small, "stars": None, **texts})
        write_json(folder / "samples.json", samples)
    return split_version(items)


def sweep_made_up(project, name, plan, score_of):
    """The real search and summary. `score_of` takes a trial's changes, with its seed; None fails it."""
    sweep, base = Sweep(**plan), project.edited_params(None, [])[0]
    search = Search(sweep, base, project.state / f"{name}.db")
    seeds = {f"-seed{seed}": {"train.seed": seed} for seed in sweep.seeds or []} or {"": {}}
    with SweepRun(project, name, sweep) as parent:

        def run(label, changes):
            run_id = publish_made_up(project, score_of(changes), changes)
            outcome = Outcome(
                f"{name}-{label}", "", run_id, {}, Results.load(project.outputs["evaluate"]).scores
            )
            varied, preset = (
                {key: changes[key] for key in parent.swept},
                changes.get("preset", "coherent-small"),
            )
            parent.adopt(outcome, trial_name(name, label, varied, preset), preset)
            return asdict(outcome)

        while trials := search.next_trials():
            for trial in trials:
                if score_of(trial.changes | next(iter(seeds.values()))) is None:
                    search.finish(trial, TrialState.FAIL, error="the loss is not finite")
                    continue
                runs = [run(f"{trial.number}{label}", trial.changes | seed) for label, seed in seeds.items()]
                search.finish(trial, TrialState.COMPLETE, 0.0, runs=runs)
        parent.attach(summary := summarise(parent, search.trials()))
    return summary
