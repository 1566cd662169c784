import signal
import subprocess
import sys

import pytest
from samples import write_table

from paragen.tasks.project.creation import create_project
from paragen.tasks.project.data_import import import_data
from paragen_core.config.params import read_params
from paragen_core.data.records import Columns
from paragen_core.errors import UserError
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare

KILLED_WHILE_COPYING = """
import os, pathlib, shutil, signal, sys
from paragen.tasks.project.creation import create_project
shutil.copyfile = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
create_project(pathlib.Path(sys.argv[1]), None, pathlib.Path(sys.argv[2]), [])
"""


def test_a_killed_init_can_be_run_again_and_takes_nothing_of_the_users(tmp_path):
    table, project = write_table(tmp_path / "source", 3), tmp_path / "project"
    project.mkdir()
    (project / "notes.txt").write_text("mine")
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_COPYING, project, table]) == -signal.SIGKILL
    assert not (project / "paragen.yaml").exists()
    create_project(project, None, table, [])
    assert subprocess.check_output(["git", "status", "--short"], cwd=project, text=True) == "?? notes.txt\n"
    assert (project / ".gitignore").read_text().count("/outputs/") == 1
    with pytest.raises(UserError, match="already holds"):
        create_project(project, None, table, [])


@pytest.mark.parametrize(
    ("texts", "without_image", "assignments", "model"),
    [
        (1000, 5, [], "500M"),
        (1001, 0, [], "256M"),
        (3, 0, ["extract.precision=float32"], "500M"),
        (3, 0, ["extract.revision=abc"], "256M"),
        (3, 0, ["extract={kind: pretrained, model: mine}"], "mine"),
    ],
)
def test_small_data_gets_the_larger_model_unless_one_is_chosen(
    texts, without_image, assignments, model, tmp_path
):
    table = write_table(tmp_path / "source", 3)
    rows = [f"pictures/{n % 3}.png,Text {n}." for n in range(texts)] + ["gone.png,A text."] * without_image
    table.write_text("\n".join(["image,text", *rows]))
    create_project(tmp_path / "project", None, table, assignments)
    assert model in read_params(tmp_path / "project/params.yaml").extract.model


def test_named_columns_and_what_was_not_copied_reach_later_readings(tmp_path):
    table, project = write_table(tmp_path / "source", 30), tmp_path / "project"
    rows = [f"pictures/{n}.png,A a.,{'train' if n else 'test'}" for n in range(30)]
    table.write_text("\n".join(["Image Src,Body (HTML),split", *rows]))
    (tmp_path / "source/prices.csv").write_text("sku,price\n1,2")
    create_project(
        project, None, table.parent, ["prepare.val_share=0.4"], Columns("Image Src", "Body (HTML)")
    )
    assert import_data(table.parent, project) == "data/source"
    prepare(read_params(project / "params.yaml").prepare, Outputs(project))
    summary = Outputs(project).manifest("prepare").summary
    assert sum(summary["images"].values()) == 30
    assert summary["left_out_examples"] == {"files that are no table of images and texts": ["prices.csv"]}


@pytest.mark.parametrize(
    ("image", "cause"), [("a.jpg", "missing"), ("https://shop.example/a.jpg", "web address")]
)
def test_data_with_no_image_is_refused_at_once(image, cause, tmp_path):
    (tmp_path / "t.csv").write_text(f"image,text\n{image},A dog.")
    with pytest.raises(UserError, match=f"comes with no image: .*{cause}"):
        create_project(tmp_path / "project", None, tmp_path / "t.csv", [])
    assert not (tmp_path / "project").exists()
