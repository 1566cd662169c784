"""Measures how time and memory grow with the data. docs/performance.md has the command and the results."""

import csv
import multiprocessing
import random
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import typer
from PIL import Image

from paragen_core.config.params import Params
from paragen_core.config.prepare import FileSource, PrepareConfig
from paragen_core.data.images import open_small
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.assessment import Assessor
from paragen_core.evaluation.bootstrap import resample
from paragen_core.evaluation.meteor import Meteor
from paragen_core.files import read_json
from paragen_core.selftest.exercise import miniature_params
from paragen_core.stages.extract import extract
from paragen_core.stages.generate import generate
from paragen_core.stages.inputs import inputs_after
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare
from paragen_core.training.loop import Trainer
from paragen_core.training.team import Team

STANFORD, HELD_OUT, PHOTOGRAPHS, STEPS = 19_551, 0.127, 500, 20
PREPARE = PrepareConfig(
    source=FileSource(path="data/texts.csv"), split_by="picture", val_share=HELD_OUT, test_share=HELD_OUT
)


def make_data(stanford: Path, count: int, folder: Path) -> None:
    """Real paragraphs with one word in eight exchanged, and small crops of real photographs."""
    rng = random.Random(0)
    paragraphs = [row["paragraph"].split() for row in read_json(stanford / "paragraphs_v1.json")]
    words = [word for paragraph in paragraphs for word in paragraph if word.isalpha() and word.islower()]
    files = sorted((stanford / "images").iterdir())[:PHOTOGRAPHS]
    photographs = [open_small(file).resize((96, 96)) for file in files]
    folder.mkdir()
    with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["image", "text"])
        for number in range(count):
            left, top, side = rng.randrange(48), rng.randrange(48), rng.randrange(24, 48)
            box, name = (left, top, left + side, top + side), f"{number}.bmp"
            rng.choice(photographs).resize((16, 16), Image.Resampling.BOX, box).save(folder / name)
            own = paragraphs[number % len(paragraphs)]
            text = (rng.choice(words) if word.isalpha() and rng.random() < 1 / 8 else word for word in own)
            rows.writerow([name, " ".join(text)])


def train_briefly(params: Params, outputs: Outputs) -> None:
    inputs = inputs_after("pretrain", outputs)
    training = params.train.code()(params.train, inputs)

    class Some:
        batch = staticmethod(training.examples.batch)

        def __len__(self) -> int:
            return STEPS * params.train.batch_size

    Trainer(training.objective, params.train, Team(torch.device("cpu")), inputs.weights).fit(Some())
    outputs.seal(outputs.recipe("train", params.train), training.save(outputs["train"]))


def measure_preset(name: str, outputs: Outputs) -> None:
    params = miniature_params(name, outputs.root / "networks")
    # A random network ends no sentence, so each runs to this limit.
    writing = params.generate.model_copy(update={"max_words": 2})
    measure(f"{name}: extract", partial(extract, params.extract, outputs, outputs.root / "cache"))
    measure(f"{name}: train", partial(train_briefly, params, outputs))
    measure(f"{name}: generate", partial(generate, writing, outputs))
    for stage in ("extract", "pretrain", "train", "generate"):
        shutil.rmtree(outputs[stage], ignore_errors=True)


def score(outputs: Outputs, cache: Path) -> None:
    """Each validation image gets a training paragraph."""
    prepared = Prepared(outputs["prepare"])
    items = prepared.items("val")
    texts = [text.text for text in prepared.texts("train")[: len(items)]]
    with Meteor(cache) as meteor:
        resample(Assessor([item.references for item in items], meteor)(texts).scores, 1000, 0)


def measure(label: str, work: Callable[[], None]) -> None:
    """In a fork, so that the peak of its memory is its own."""

    def timed() -> None:
        work()
        seconds = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{label}: {seconds:.1f} CPU seconds, {peak:.2f} GB", flush=True)

    (fork := multiprocessing.get_context("fork").Process(target=timed)).start()
    fork.join()


def main(stanford: Path, multiples: list[float]) -> None:
    torch.set_num_threads(1)
    for multiple in multiples:
        with tempfile.TemporaryDirectory() as scratch:
            outputs = Outputs(root := Path(scratch))
            print(f"{(count := round(multiple * STANFORD)):,} paragraphs")
            measure("making the data", partial(make_data, stanford, count, root / "data"))
            measure("prepare", partial(prepare, PREPARE, outputs, 1))
            for name in ("coherent", "best"):
                measure_preset(name, outputs)
            measure("scoring", partial(score, outputs, root / "cache"))


if __name__ == "__main__":
    typer.run(main)
