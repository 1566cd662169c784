"""A preset's way from pictures to paragraphs, with no orchestrator, network or Java."""

import os
import pkgutil
from dataclasses import dataclass
from pathlib import Path

import torch

from paragen_core.arrays import Array
from paragen_core.config.family import families
from paragen_core.config.keys import assign
from paragen_core.config.params import Params, validate
from paragen_core.config.presets import preset_params
from paragen_core.devices import best_device
from paragen_core.evaluation.coco_files import read_results
from paragen_core.families.base import Training
from paragen_core.features.subjects import subjects
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.extract import extract
from paragen_core.stages.generate import generate
from paragen_core.stages.inputs import inputs_after
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare
from paragen_core.stages.pretrain import pretrain
from paragen_core.training.loop import Trainer
from paragen_core.training.status import Epoch
from paragen_core.training.team import Team

_SMALL = {
    "prepare.source.count": 60,
    "prepare.val_share": 0.3,
    "train.batch_size": 16,
    "train.min_steps": 1,
    **{f"{part}.max_words": 8 for part in ("train.selection", "generate")},
    **{f"{part}.max_sentences": 3 for part in ("train.selection", "generate")},
}


@dataclass(frozen=True)
class Outcome:
    features: Array
    """Of the validation images, end to end."""
    history: list[Epoch]
    paragraphs: list[str]
    """By the model of the reference, where there is one: two trainings never give quite the same weights."""


def miniature_params(preset: str, networks: Path) -> Params:
    params = preset_params(preset)
    shrink = families()[params.train.kind].miniature
    document = params.model_dump()
    changes = pkgutil.resolve_name(shrink)(params, networks / params.train.kind) if shrink else {}
    for key, value in (_SMALL | changes).items():
        assign(document, key, value)
    return validate(document)


def exercise(params: Params, root: Path, reference: Path | None = None) -> Outcome:
    """On the best device. `reference` is the root of an earlier exercise of these parameters."""
    outputs, team = Outputs(root), Team(best_device())
    prepare(params.prepare, outputs)
    extract(params.extract, outputs, root.parent / "cache")
    if params.pretrain.is_wanted:
        pretrain(params.pretrain, params.train.pretrain_inputs, outputs, root / "words", team)
    inputs = inputs_after("pretrain", outputs)
    items = inputs.prepared.items("val")
    # Not the train stage itself, whose scores need Java.
    training: Training = params.train.code()(params.train, inputs)
    history = Trainer(training.objective, params.train, team, root / "checkpoints").fit(training.examples)
    training.objective.eval()
    list(training.write(subjects(items, inputs.features)))
    outputs.seal(outputs.recipe("train", params.train), training.save(outputs["train"]))
    generate(params.generate, outputs)
    paragraphs = list(read_results(outputs.predictions("val")).values())
    if reference:
        writer, _ = load_model_folder(Outputs(reference).model)
        paragraphs = list(writer.write(subjects(items, inputs_after("train", Outputs(reference)).features)))
    encoded = [t.flatten().float() for item in items for _, t in sorted(inputs.features[item.digest].items())]
    return Outcome(torch.cat(encoded).numpy(), history, paragraphs)


def set_variable(name: str, value: str) -> None:
    """For a new process, before it has asked torch about a GPU."""
    os.environ[name] = value
