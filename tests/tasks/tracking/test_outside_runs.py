import json

import pandas as pd
import pytest
from projects import new_project
from samples import write_table
from tiny_judge import save_judge
from typer.testing import CliRunner

from paragen.cli.app import app
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.errors import UserError
from paragen_core.stages.prepare import prepare


def paragen(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_another_system_is_given_the_images_and_joins_the_leaderboard(tmp_path, monkeypatch):
    table, judge = write_table(tmp_path / "source", 40), save_judge(tmp_path / "judge")
    pd.read_csv(table).assign(objects="circle; square").to_csv(table, index=False)
    project = new_project(tmp_path, table)
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PARAGEN_CACHE_DIR", str(tmp_path / "cache"))
    changes = [f"evaluate.judge.detector={judge}", f"evaluate.objects={project.params().prepare.source.path}"]
    document, params = project.edited_params(None, [*changes, "evaluate.resamples=100"])
    project.save_params(document)
    with pytest.raises(UserError, match="not prepared yet"):
        paragen("data", "export", tmp_path / "val")
    prepare(params.prepare, project.outputs)
    paragen("data", "export", tmp_path / "val")
    with pytest.raises(UserError, match="not empty"):
        paragen("data", "export", tmp_path / "val")
    exported = json.loads((references := tmp_path / "val/references.json").read_text())
    files = {image["id"]: image["file_name"] for image in exported["images"]}
    assert sorted(files.values()) == sorted(path.name for path in (tmp_path / "val/images").iterdir())

    def write(name, rows):
        (tmp_path / name).write_text(json.dumps(rows))
        return tmp_path / name

    copied = write("copied.json", exported["annotations"])
    fixed = write("fixed.json", [{"image_id": file, "caption": "A circle."} for file in files.values()])
    with pytest.raises(UserError, match="no paragraph for 1 of"):
        paragen("add", write("short.json", exported["annotations"][1:]), "--name", "short")
    essay = [{**exported["annotations"][0], "caption": "A circle. " * 90_000}, *exported["annotations"][1:]]
    with pytest.raises(UserError, match=f"Too long to score: the paragraph of {essay[0]['image_id']}"):
        paragen("add", write("essay.json", essay), "--name", "essay")
    added = json.loads(paragen("add", copied, "--name", "<copyist>", "--json"))
    assert "wrong images" in paragen("add", fixed, "--name", "parrot")
    metrics = Tracker(project).client.get_run(added["run_id"]).data.metrics
    assert metrics["val_colour_agreement"] == 100
    assert metrics["val_selection"] == metrics["val_fidelity"] > metrics["blind/val_fidelity"]
    assert {"interval/val_supported_low", "wrong_images/val_supported", "val_chair_i"} <= set(metrics)

    paragen("report")
    page = (project.root / "report.html").read_text()
    assert page.index("&lt;copyist&gt;") < page.index("parrot")
    assert "lead in supported claims" in page

    options = (
        "--images",
        tmp_path / "val/images",
        "--judge",
        judge,
        "--objects",
        project.root / params.evaluate.objects,
    )
    alone = json.loads(paragen("score", copied, references, *options, "--json"))
    for name in ("supported", "fidelity", "chair_i", "cider"):
        assert alone[name] == pytest.approx(added["metrics"]["val"][name]), name
