"""Other families than the recurrent one, through real DVC, Prefect, Ray Train and MLflow."""

import json
import shutil

import mlflow
import pandas as pd
import pytest
from PIL import Image
from samples import ROOT, write_table
from stack import QUICK, UserProject, ran, settings
from tiny_vlms import save_vlm

from paragen_core.comparison.rescoring import paragraphs_of, rescore
from paragen_core.config.params import read_params
from paragen_core.data.prepared import Prepared
from paragen_core.stages.outputs import Outputs

pytestmark = pytest.mark.slow


def test_a_family_in_one_file_is_run_swept_promoted_and_described(tmp_path, tiny_backbone):
    code = shutil.copytree(ROOT / "paragen_core", tmp_path / "code/paragen_core")
    shutil.copy(ROOT / "tests/toy_family.py", code / "families/toy.py")
    project = UserProject(tmp_path, tiny_backbone, "prepare.test_share=0", PARAGEN_WORKERS="0")
    project.env["PYTHONPATH"] = f"{code.parent}:{project.env.get('PYTHONPATH', code.parent)}"
    first = project.json("run", "--preset", "toy", *settings(QUICK))
    (project.root / "s.yaml").write_text("method: grid\nparameters:\n  train.sharpness: [-1.0, 1.0]\n")
    best = project.json("sweep", "s.yaml")["best"]
    assert (best["params"], best["runs"][0]["run_id"]) == ({"train.sharpness": 1.0}, first["run_id"])
    project.call("paragen", "promote", first["run_id"])
    Image.new("RGB", (9, 9), "black").save(night := tmp_path / "night.png")
    described = project.json("describe", night, "--model", "models:/my-project@champion")
    assert described["paragraphs"] == ["The picture has a black background."]


def test_a_pretrained_model_is_trained_on_two_workers_retrained_and_served(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, "prepare.test_share=0", images=60)
    save_vlm(project.root / "my-model")
    small = [
        "extract.model=my-model",
        "extract.precision=float32",
        "train.min_steps=8",
        "train.optimizer.learning_rate=0.01",
        "generate.max_sentences=2",
    ]
    result = project.call(
        "paragen", "run", "--preset", "best", "--workers", "2", "--json", *settings([*small, *QUICK])
    )
    assert "Expect about" in result.stderr.partition("images extracted")[0]
    assert project.read("outputs/train/manifest.json")["summary"]["workers"] == 2
    run_id, written = json.loads(result.stdout)["run_id"], project.read("outputs/generate/val.json")
    project.call("paragen", "promote", run_id)
    images, texts = (
        [project.table.parent / row["image_id"] for row in written],
        [row["caption"] for row in written],
    )
    assert (
        project.json("describe", images[0], "--model", "models:/my-project@champion")["paragraphs"]
        == texts[:1]
    )
    served = mlflow.pyfunc.load_model(f"{project.mlflow.get_run(run_id).info.artifact_uri}/model")
    assert served.predict(pd.DataFrame({"image": [image.read_bytes() for image in images]})) == texts

    write_table(project.table.parent, 64)
    result = project.call("paragen", "schedule", "--once", "--workers", "0", "--json")
    assert "4 images extracted, 60 found in the cache" in result.stderr
    assert "train" in ran(json.loads(result.stdout))
    assert "does not beat the blind control" in json.loads(result.stdout)["reason"]
    outputs, config = Outputs(project.root), read_params(project.root / "params.yaml").evaluate
    items, cache = Prepared(outputs["prepare"]).items("val"), tmp_path / "cache/features"
    own, again = rescore([paragraphs_of(outputs.model, items, outputs, cache)], items, outputs, config, cache)
    assert again.figures == own.figures
