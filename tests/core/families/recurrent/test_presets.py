"""Every preset, from the scenes to a model folder that describes them."""

import json
import shutil
from functools import cache

import pytest
from samples import TESTED_PRESETS, run_stages, save_siglip, small_params
from typer.testing import CliRunner

from paragen.cli.app import app
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.evaluation.coco_files import read_results
from paragen_core.serving.describer import Describer
from paragen_core.serving.model_folder import load_model_folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("presets")
    backbone = save_siglip(root / "backbone")
    return cache(lambda preset: run_stages(small_params(preset, backbone), root / preset))


def validation(outputs):
    prepared = Prepared(outputs["prepare"])
    return [(item, outputs.root / prepared.pictures[item.image_id].path) for item in prepared.items("val")]


@pytest.mark.parametrize("preset", TESTED_PRESETS)
def test_the_model_folder_writes_what_was_scored(preset, trained):
    outputs = trained(preset)
    describer, scored = Describer.load(outputs.model), read_results(outputs.predictions("val"))
    for item, path in validation(outputs):
        stars = item.stars if preset == "reviews" else None
        assert describer.describe([path, path.read_bytes()], stars=stars) == [scored[item.name]] * 2
        assert scored[item.name]


def test_only_a_model_that_uses_training_paragraphs_carries_them(trained):
    assert (trained("nearest").model / "memory.json").exists()
    assert not (trained("coherent-plus").model / "memory.json").exists()


def test_few_photographs_steer_little(trained):
    outputs = trained("coherent")
    share = len(Prepared(outputs["prepare"]).texts("train")) / 3000
    assert load_model_folder(outputs.model)[0].decoding.steering == pytest.approx(share)


def describe(outputs, *options):
    arguments = ["describe", validation(outputs)[0][1], "--model", outputs.model, "--json", *options]
    return json.loads(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout)


def test_samples_differ_and_begin_with_the_scored_one(trained):
    paragraphs = describe(trained("coherent"), "--samples", 4, "--temperature", 1)["paragraphs"]
    assert len(set(paragraphs)) == 4
    assert paragraphs[:1] == describe(trained("coherent"), "--temperature", 1)["paragraphs"]
    assert len(describe(trained("coherent-vae"), "--samples", 3)["paragraphs"]) == 3


def test_the_regions_that_were_used_are_drawn(trained, tmp_path):
    found = describe(trained("coherent"), "--regions", 2, "--pictures", tmp_path)
    assert found["boxes"] == [[0, 0, 1, 1], [0, 0, 0.5, 0.5]]
    assert [str(path) for path in tmp_path.iterdir()] == [found["picture"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--stars", 3], "without ratings"), (["--samples", 2], "same paragraph every time")],
)
def test_what_a_model_cannot_do_is_refused(options, message, trained):
    with pytest.raises(UserError, match=message):
        describe(trained("coherent"), *options)


def test_every_file_of_a_model_is_as_readable_as_any_new_file(trained, tmp_path):
    (tmp_path / "new").touch()
    files = [path for path in (trained("nearest").root / "outputs").rglob("*") if path.is_file()]
    assert {path.stat().st_mode for path in files} == {(tmp_path / "new").stat().st_mode}


@pytest.mark.parametrize("name", ["weights.safetensors", "vocabulary.json"])
def test_a_damaged_model_folder_is_refused_by_name(name, trained, tmp_path):
    folder = shutil.copytree(trained("coherent").model, tmp_path / "model")
    whole = (folder / name).read_bytes()
    (folder / name).write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(UserError, match=f"{name} is damaged"):
        Describer.load(folder)
