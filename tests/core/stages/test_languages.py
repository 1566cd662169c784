"""Data in another language goes through every stage, to sound sentences and meaningful scores."""

import csv
import random

import pytest
from PIL import Image
from samples import run_stages, save_siglip, small_params

from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.results import Results
from paragen_core.stages.evaluate import evaluate

COLOURS = [(220, 30, 30), (30, 180, 30), (30, 30, 220)]
PARAGRAPHS = {
    "chinese": [
        "桌子上有一个红色的苹果。它很大，也很甜。",  # noqa: RUF001
        "草地上有一只绿色的青蛙。它正在跳。",
        "港口里有一条蓝色的小船。海鸥在飞。",
    ],
    "german": [
        "Auf dem Tisch liegt rotes Obst, z. B. Äpfel. Die Schale ist groß.",
        "Im Gras sitzt ein grüner Frosch. Er ist ca. 5 cm lang.",
        "Im Hafen liegt ein blaues Boot. Darüber fliegen Möwen.",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("language", PARAGRAPHS)
def test_a_model_learns_to_write_the_language(language, tmp_path):
    root, rng, paragraphs = tmp_path / "project", random.Random(0), PARAGRAPHS[language]
    (root / "data").mkdir(parents=True)
    with (root / "data/t.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "text", "split"])
        for number in range(72):
            colour = tuple(level + rng.randint(-30, 30) for level in COLOURS[number % 3])
            Image.new("RGB", (32, 32), colour).save(root / f"data/{number}.png")
            table.writerow([f"{number}.png", paragraphs[number % 3], "train" if number < 60 else "val"])
    config = small_params(
        "regions-hierarchical-paper",
        save_siglip(tmp_path / "backbone"),
        "prepare.source={kind: files, path: data}",
        "pretrain.texts=[]",
        "train={epochs: 20, batch_size: 8, model: {hidden_size: 48}, selection: {every: 20}}",
        "train.optimizer={learning_rate: 0.01, halve_every: 20}",
        words=20,
    )
    outputs = run_stages(config, root)
    written = read_results(outputs.predictions("val"))
    assert written == {name: paragraphs[int(name.removesuffix(".png")) % 3] for name in written}
    evaluate(config.evaluate, outputs, tmp_path / "cache")
    results = Results.load(outputs["evaluate"])
    scores, wrong = results.scores["val"], results.controls["val"]["wrong_images"]
    assert scores["bleu_4"] == pytest.approx(100, abs=0.1)
    assert wrong["bleu_4"] < 70
    assert scores["meteor"] is None
