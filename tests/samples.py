"""Small inputs that several test files use."""

import csv
import random
from pathlib import Path

import pytest
import torch

from paragen_core.config.params import apply_assignments, defaults, validate
from paragen_core.config.presets import preset_params
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.drawing import draw, save_scene
from paragen_core.data.scenes.scene import Scene
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.miniature import save_siglip as save_siglip
from paragen_core.families.recurrent.presets import PRESETS as RECURRENT_PRESETS
from paragen_core.features.subjects import Subject
from paragen_core.stages.extract import extract
from paragen_core.stages.generate import generate
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare
from paragen_core.stages.pretrain import pretrain, pretrain_recipe
from paragen_core.stages.train import train
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.team import Team

CPU = torch.device("cpu")
FEATURES, WORDS = 7, 20
VOCABULARY = Vocabulary([f"w{index}" for index in range(4, WORDS)])
ROOT = Path(__file__).parent.parent
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(not REAL_DATA.exists(), reason="the real data sets are not here")
TESTED_PRESETS = [name for name in RECURRENT_PRESETS if not name.endswith("-paper")]
TESTED_PRESETS += ["regions-hierarchical-paper", "coherent-paper"]


def params(*assignments, preset=None):
    document = preset_params(preset).model_dump() if preset else defaults()
    apply_assignments(document, assignments)
    return validate(document)


def toy_config(preset, *assignments):
    return params(
        "train.model.hidden_size=12", "train.model.pooled_size=10", *assignments, preset=preset
    ).train


def toy_model(preset, *assignments, spread=0.9):
    """Weights are wide, so that decoded words depend on their input."""
    torch.manual_seed(0)
    model = build_model(toy_config(preset, *assignments).model, FEATURES, WORDS)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=spread)
    model.pooling.mean.normal_()
    model.pooling.std.uniform_(0.5, 2)
    return model.eval()


def toy_examples(count, seed=0):
    """Images with different numbers of regions, and paragraphs of word ids."""
    rng, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    sizes = [rng.randint(1, 5) for _ in range(count)]
    images = [
        {
            "features": torch.randn(n, FEATURES, generator=generator).half(),
            "boxes": torch.rand(n, 4, generator=generator),
        }
        for n in sizes
    ]
    images = [Subject(regions, 1 + number % 5, (number,)) for number, regions in enumerate(images)]
    paragraphs = [
        [[rng.randrange(4, WORDS) for _ in range(rng.randint(1, 6))] for _ in range(rng.randint(1, 4))]
        for _ in range(count)
    ]
    return images, paragraphs


def write_table(folder, count):
    """A user's data set: pictures and texts.csv. A larger count keeps the earlier rows."""
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    with (folder / "texts.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "text"])
        for number in range(count):
            rng = random.Random(number)
            scene = Scene.choose(rng)
            save_scene(draw(scene, rng), folder / "pictures" / f"{number}.png")
            table.writerow([f"pictures/{number}.png", wording.paragraph(scene, rng)])
    return folder / "texts.csv"


def distinct_presets(part=lambda train: train.model):
    """One preset for each distinct `part` of the training parameters."""
    found = {}
    for name in TESTED_PRESETS:
        if preset_params(name).train.epochs:
            found.setdefault(part(toy_config(name)).model_dump_json(), name)
    return list(found.values())


def small_params(preset, backbone, *assignments, epochs=1, words=6):
    plan = preset_params(preset).train
    return params(
        "prepare.source.count=60",
        f"extract={{backbone: {backbone}, image_size: 32, regions: {{sides: [1, 2]}}}}",
        "extract.precision=float32",
        "pretrain.epochs=1",
        f"train.epochs={min(epochs, plan.epochs)}",
        f"train.fine_tuning.epochs={min(epochs, plan.fine_tuning.epochs)}",
        "train.model.hidden_size=16",
        "train.model.pooled_size=16",
        "train.selection.scores=[cider]",
        *(f"{part}.max_words={words}" for part in ("train.selection", "generate")),
        *assignments,
        preset=preset,
    )


def run_stages(config, root):
    """From `prepare` to `generate`, with no orchestrator."""
    outputs = Outputs(root)
    prepare(config.prepare, outputs)
    extract(config.extract, outputs, root.parent / "cache")
    shape = config.train.pretrain_inputs
    if config.pretrain.is_wanted:
        pretrain(config.pretrain, shape, outputs, root / "words", Team(CPU))
    else:
        outputs.seal(pretrain_recipe(config.pretrain, shape, outputs), {})
    train(config.train, outputs.recipe("train", config.train), outputs, root / "work", Team(CPU))
    generate(config.generate, outputs)
    return outputs
