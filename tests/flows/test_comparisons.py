"""Reports after a real sweep, and after real rounds of retraining."""

import csv
import html
import json
import re
import shlex

import pytest
from samples import write_table
from stack import QUICK, UserProject

pytestmark = pytest.mark.slow
SWEEP = """
method: random
trials: 2
seeds: [0, 1]
parameters:
  generate.max_sentences: {low: 1, high: 6, log: true}
"""


def report(project, *arguments):
    """The page's text, and what the command said."""
    said = project.call("paragen", "report", *arguments).stderr
    return html.unescape((project.root / "report.html").read_text()), said


def rows_of(project, *arguments):
    project.call("paragen", "report", *arguments, "--out", "report.csv")
    return list(csv.DictReader((project.root / "report.csv").read_text().splitlines()))


def listed(project):
    return list(map(json.loads, project.call("paragen", "runs", "--json").stdout.splitlines()))


def test_a_report_agrees_with_a_sweep_over_a_range_with_seeds(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, PARAGEN_WORKERS="0", PARAGEN_PARALLEL_TRIALS="1")
    (project.root / "s.yaml").write_text(SWEEP)
    printed = project.call("paragen", "sweep", "s.yaml").stdout
    (parent,) = [run for run in project.mlflow_runs() if "sweep" in run.data.tags]
    summary = project.read(project.mlflow.download_artifacts(parent.info.run_id, "summary.json", tmp_path))
    best = summary["best"]
    ids = [run["run_id"] for run in best["runs"]]
    assert "over 2 seeds" in summary["findings"][1]

    runs = listed(project)
    assert len(runs) == 4
    assert [run["run_id"] for run in runs if "test" in run["metrics"]] == ids
    winner, rival = rows_of(project)
    assert (winner["run_id"], winner["seeds"], rival["seeds"], rival["test_cider"]) == (ids[0], "2", "2", "")
    assert float(winner["val_selection"]) == pytest.approx(best["score"])
    assert float(winner["test_cider"]) == pytest.approx(best["metrics"]["test"]["cider"])
    page, _ = report(project, summary["name"])
    assert all(finding in page and finding in printed for finding in summary["findings"])
    assert f"Winner: <b>{winner['name']}</b>" in page
    assert "Selection score against S_max" in page

    promoted = project.call(*shlex.split(printed.splitlines()[-1].partition(":")[2])).stdout
    assert f"from run {ids[0]}" in promoted
    image = next(project.table.parent.rglob("*.png"))
    assert project.json("describe", image, "--model", winner["name"])["paragraphs"]


def test_refused_and_failed_rounds_show_and_the_champion_is_rescored(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, PARAGEN_WORKERS="0")
    first = project.json("run", "--name", "my baseline")
    project.call("paragen", "promote", "my baseline")
    # Some of the champion's training images come into validation.
    write_table(project.table.parent, 68)
    parameters = project.root / "params.yaml"
    parameters.write_text(parameters.read_text().replace("val_share: 0.25", "val_share: 0.35"))
    refused = project.json("schedule", "--once")
    assert refused["decision"] == "refused"
    write_table(project.table.parent, 32)
    project.call("paragen", "schedule", "--once", status=2)

    runs = listed(project)
    assert [(run["state"], run["decision"], run["champion"]) for run in runs] == [
        ("finished", "promoted", True),
        ("finished", "refused", False),
        ("failed", "failed", False),
    ]
    assert runs[1]["name"].startswith("images=68 ")
    page, said = report(project)
    assert "Left out: 1 run scored on other validation data (with the champion)" in said
    for words in (
        said.strip(),
        refused["reason"],
        "Much of the data is gone",
        "The champion's score over time",
    ):
        assert words in page
    states = project.in_prefect("SELECT type, message FROM flow_run_state WHERE message IS NOT NULL")
    assert ("COMPLETED", f"Version 2, refused: {refused['reason']}") in states
    assert any(kind == "FAILED" and "Much of the data is gone" in message for kind, message in states)

    today = int(project.mlflow.get_run(refused["run_id"]).data.metrics["prepare/images.val"])
    page, _ = report(project, "--rescore")
    shown, unused = (
        int(re.search(words, page)[1]) for words in (r"same (\d+) validation", r"without (\d+) image")
    )
    assert unused > 0
    assert shown + unused == today
    assert "2 models" in page
    assert "Left out" not in page
    assert (
        project.mlflow.get_run(first["run_id"]).data.metrics["val_cider"] == first["metrics"]["val"]["cider"]
    )
