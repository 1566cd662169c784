"""A project goes on from the MLflow runs, sweep and champion that an earlier release wrote.

The archive is that release's stored project with 80 scenes, half of them for validation, after a sweep of
generate.max_sentences over 3 and 5, and `paragen promote` of its winner.
"""

import csv
import shutil

import pytest
from samples import ROOT
from stack import UserProject, ran

from paragen.tasks.project.folder import Project
from paragen.tasks.retraining import rescore_champions
from paragen.tasks.tracking.keys import PUBLISHED
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker

pytestmark = pytest.mark.slow


def test_a_project_of_0_2_0_is_reported_promoted_and_retrained(tmp_path, monkeypatch):
    root = tmp_path / "project"
    shutil.unpack_archive(ROOT / "tests/stored/history/0.2.0.tar.xz", root, filter="data")
    user, project = UserProject.existing(root, PARAGEN_WORKERS="0"), Project(root, root)
    (sweep,) = (root / ".paragen/sweeps").iterdir()
    user.call("paragen", "report", sweep.name, "--out", "report.csv")
    assert len(list(csv.DictReader((root / "report.csv").read_text().splitlines()))) == 2

    monkeypatch.setenv("PARAGEN_CACHE_DIR", user.env["PARAGEN_CACHE_DIR"])
    tracker = Tracker(project)
    registry = Registry(tracker)
    old = registry.champion()
    (loser,) = {run.info.run_id for run in tracker.runs_tagged(PUBLISHED, "true")} - {old.run_id}
    assert "is now version 2" in user.call("paragen", "promote", loser).stdout
    assert "is now version 1" in user.call("paragen", "promote", "--rollback").stdout

    project.save_params(project.edited_params(None, ["prepare.source.count=100"])[0])
    outcome = user.json("schedule", "--once")
    assert (outcome["version"], "train" in ran(outcome)) == ("3", True)
    assert outcome["reason"].endswith("Its recipe is not the champion's: generate.max_sentences is 12, not 5")
    assert int(registry.champion().version) == {"promoted": 3, "refused": 1}[outcome["decision"]]
    assert "Left out: 2 runs scored on other validation data" in user.call("paragen", "report").stderr
    user.call("paragen", "report", "--rescore", "--out", "report.csv")
    rows = {row["run_id"]: row for row in csv.DictReader((root / "report.csv").read_text().splitlines())}
    assert rows.keys() == {old.run_id, loser, outcome["run_id"]}
    assert float(rows[old.run_id]["val_cider"]) == pytest.approx(
        tracker.client.get_run(old.run_id).data.metrics["val_cider"]
    )

    # The old champion meets the new model on the images that it held out, and by scores that it never had.
    user.dvc("exp", "apply", f"{outcome['git_ref']}-exp")
    contest, before = (
        rescore_champions.fn(project, [old]).data,
        tracker.client.get_run(old.run_id).data.metrics,
    )
    assert (
        contest.images
        == before["prepare/images.val"]
        < project.outputs.manifest("prepare").summary["images"]["val"]
    )
    assert contest.champion.figures["cider"] == pytest.approx(before["val_cider"])
    assert "supported" in contest.champion.figures.keys() - {name.removeprefix("val_") for name in before}
    assert "Removed 0 trials" in user.call("paragen", "clean", "--older-than", "0").stdout
