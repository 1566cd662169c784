"""Training and decoding give what they gave. After a change that is meant: run this file."""

import tempfile
from pathlib import Path

import pytest
from samples import ROOT, run_stages, save_siglip, small_params

from paragen_core.evaluation.coco_files import read_results
from paragen_core.files import read_json, write_json

STORED = ROOT / "tests/stored" / "curves.json"
PRESETS = ["regions-hierarchical", "regions-flat-scratch", "coherent-vae", "coherent-gan", "template"]
SCHEDULE = [
    "prepare.source.count=80",
    "train.batch_size=4",
    "train.model.dropout=0.1",
    "train.optimizer.learning_rate=0.01",
    "train.optimizer.halve_every=2",
]


def outcome(preset, root):
    config = small_params(f"{preset}-paper", save_siglip(root / "backbone"), *SCHEDULE, epochs=3, words=12)
    outputs = run_stages(config, root)
    history = read_json(outputs["train"] / "history.json")
    return {
        "curves": [{k: v for k, v in epoch.items() if "loss" in k or "rate" in k} for epoch in history],
        "paragraphs": read_results(outputs.predictions("val")),
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_losses_and_paragraphs_are_the_stored_ones(preset, tmp_path):
    stored, found = read_json(STORED)[preset], outcome(preset, tmp_path)
    # Other processors round differently, and the policy's loss is a small difference of large terms.
    assert found["curves"] == [pytest.approx(epoch, rel=1e-3, abs=5e-4) for epoch in stored["curves"]]
    assert found["paragraphs"] == stored["paragraphs"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_json(STORED, {preset: outcome(preset, Path(scratch, preset)) for preset in PRESETS})
