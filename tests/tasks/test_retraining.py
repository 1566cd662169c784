"""The steps of a round, on real data, git, DVC and MLflow, with no training."""

import shutil

import pytest
from PIL import Image
from projects import dvc, git, new_project, new_run
from samples import write_table

from paragen.tasks.retraining import refresh_data
from paragen.tasks.tracking.data_loss import check_data_is_there
from paragen.tasks.tracking.publishing import log_training_pictures
from paragen.tasks.tracking.run_records import unseen_by
from paragen.tasks.tracking.tracker import Tracker
from paragen.tasks.versioning.pushing import push_round
from paragen.tasks.versioning.workspaces import open_workspace
from paragen_core.config.params import flatten
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.stages.prepare import prepare


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path, write_table(tmp_path / "photos", 40))


def change(project, *assignments):
    project.save_params(project.edited_params(None, assignments)[0])


def prepared(project, *assignments):
    change(project, "prepare.val_share=0.4", *assignments)
    prepare(project.params().prepare, project.outputs)
    return project.outputs.manifest("prepare").summary


def test_a_round_trains_on_what_the_parameters_name(project, tmp_path):
    write_table(project.root / "data/other", 20)
    write_table(tmp_path / "photos", 41)
    counts = []
    for path in ("data/other/texts.csv", "data/source/texts.csv"):
        change(project, f"prepare.source.path={path}")
        refresh_data.fn(project)
        counts.append(sum(prepared(project)["images"].values()))
    assert counts == [20, 41]


def test_a_round_stops_when_much_of_its_data_is_gone(project):
    tracker, summary = Tracker(project), prepared(project)
    run_id = new_run(tracker).info.run_id
    counts = dict(flatten({unit: summary[unit] for unit in ("images", "paragraphs")}, "prepare/"))
    tracker.log(run_id, counts, {"prepare": project.params().prepare.model_dump()})
    champion = tracker.client.get_run(run_id)

    def check(folder, rows):
        shutil.rmtree(project.root / folder, ignore_errors=True)
        write_table(project.root / folder, rows)
        prepared(project, f"prepare.source.path={folder}/texts.csv")
        check_data_is_there(project, champion)

    check("data/source", 36)
    check("data/other", 24)
    with pytest.raises(UserError, match="it has 24 images, and the champion's had 40"):
        check("data/source", 24)


def test_a_champion_is_not_rescored_on_a_picture_that_it_was_trained_on(project):
    prepared(project, "prepare.split_by=file")
    tracker, before = Tracker(project), Prepared(project.outputs["prepare"])
    trained, run_id = {item.name for item in before.items("train")}, new_run(tracker).info.run_id
    log_training_pictures(tracker, run_id, before)
    for path in project.root.glob("data/source/pictures/*"):
        Image.open(path).save(path, compress_level=1)
    prepared(project)
    today = Prepared(project.outputs["prepare"])
    validation = {item.name for item in today.items("val")}
    assert set() < validation - trained < validation
    assert unseen_by(tracker, run_id, today) == validation - trained


def test_nothing_is_pushed_that_the_user_had_not_pushed(project, tmp_path):
    assert not project.params().retrain.push
    origin, store = tmp_path / "origin.git", tmp_path / "store"
    git(project, "clone", "-q", "--bare", ".", origin)
    git(project, "remote", "add", "origin", origin)
    (project.root / ".dvc/config.local").write_text(
        """[core]\nremote = store\n['remote "store"']\nurl = ../../store\n"""
    )
    pushed = git(project, "rev-parse", "HEAD")
    for name in ("notes.txt", "data/private.txt"):
        (project.root / name).write_text(f"secret {name}")
    dvc(project, "add", "data/private.txt")
    git(project, "add", "notes.txt", "data/private.txt.dvc")
    git(project, "commit", "-m", "Not for sharing")
    git(project, "tag", "-a", "mine", "-m", "mine")
    (project.root / "dvc.yaml").write_text("stages: {prepare: {cmd: exit, outs: [outputs/prepare]}}")
    workspace = open_workspace(project, "retrain")
    prepared(workspace)
    dvc(workspace, "commit", "--force", "prepare")

    push_round(project, workspace, "retrain-1")
    assert git(project, "-C", origin, "tag") == "retrain-1"
    assert git(project, "-C", origin, "rev-parse", "retrain-1^") == pushed
    names = git(project, "-C", origin, "ls-tree", "-r", "--name-only", "retrain-1").split()
    assert {"dvc.lock", "params.yaml", "data/source.dvc"} <= set(names)
    assert not {"notes.txt", "data/private.txt.dvc"} & set(names)
    stored = {path.read_bytes() for path in store.rglob("*") if path.is_file()}
    needed = "data/source/texts.csv", "outputs/prepare/manifest.json"
    assert {(workspace.root / name).read_bytes() for name in needed} <= stored
    assert b"secret data/private.txt" not in stored
