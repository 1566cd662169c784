"""What each release stored still opens. Each archive is a tiny project, run by that release."""

import os
import shutil
from pathlib import Path

import httpx
import pytest
from own_pages import serving
from samples import ROOT, write_table

import paragen
from paragen.pages.votes import Vote, Votes
from paragen.tasks.project.folder import Project
from paragen.tasks.project.migration import migrate
from paragen.tasks.retraining import refresh_data
from paragen.tasks.tracking.approval import approve
from paragen.tasks.tracking.gathering import gather
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.run_records import Records
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.leaderboard import leaderboard
from paragen_core.config.params import read_document
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.results import Results
from paragen_core.features.encoder import open_encoder
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.generate import generate
from paragen_core.stages.inputs import encoder_spec

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def project(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return Project.find()


def test_its_model_folder_writes_what_it_wrote(project):
    prepared, written = Prepared(project.outputs["prepare"]), read_results(project.outputs.predictions("val"))
    images = [prepared.pictures[image_id].path for image_id in written]
    assert paragen.load(project.outputs.model).describe(images) == list(written.values())
    assert len(set(written.values())) > 1


@pytest.mark.parametrize(
    ("release", "has_expectations", "doubting"),
    [
        ("0.3.0", False, (0, 1, False)),
        ("0.4.0", True, (0, 1, False)),
        ("0.5.0", True, (3, 0.5, True)),
        ("0.6.0", True, (3, 0.5, True)),
        ("0.7.0", True, (3, 0.5, True)),
    ],
)
def test_a_fine_tuned_model_keeps_its_decoding_and_writes_what_it_wrote(
    release, has_expectations, doubting, tmp_path
):
    shutil.unpack_archive(ROOT / "tests/stored/pretrained/models.tar.xz", tmp_path, filter="data")
    folder, written = tmp_path / release, read_results(tmp_path / release / "val.json")
    assert paragen.load(folder / "model").describe([folder / n for n in written]) == list(written.values())
    writer, _ = load_model_folder(folder / "model")
    assert bool(writer.expectations) == writer.decoding.colours_once == has_expectations
    assert (writer.decoding.caution, writer.decoding.most_doubt, writer.decoding.unpadded) == doubting
    assert (writer.tuning.trust == 1) == (release < "0.6.0")
    assert writer.decoding.sensible == writer.decoding.flowing == (release == "0.7.0")
    assert not writer.decoding.calibrated


def test_its_parameters_features_and_weights_give_its_predictions(project):
    outputs, written = project.outputs, read_results(project.outputs.predictions("val"))
    assert Results.load(outputs["evaluate"]).scores["val"]["cider"] > 0
    shutil.rmtree(outputs["generate"])
    generate(project.params().generate, outputs)
    assert read_results(outputs.predictions("val")) == written


def test_its_feature_cache_keeps_its_name(project):
    now = open_encoder(encoder_spec(project.outputs).config).spec
    assert now.identity == (project.root / "cache-name.txt").read_text().strip()


def test_half_zeroed_weights_are_refused_even_without_a_checksum(project):
    weights = project.outputs.model / "weights.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(UserError, match=r"weights\.safetensors is damaged"):
        paragen.load(project.outputs.model)


def test_it_migrates_to_todays_pipeline_with_the_users_edits(project):
    own = "  mine:  # my own stage\n    cmd: echo done\n"
    pipeline = project.root / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("stages:\n", f"stages:\n{own}"))
    (project.root / "data/texts.csv").write_text("as committed")
    # Only format 1 linked its files to DVC's cache.
    cache = os.link if read_document(project.root / "paragen.yaml")["format"] == 1 else shutil.copyfile
    cache(project.root / "data/texts.csv", project.root / "in-cache")
    for _ in range(2):
        migrate(project)
    assert own in pipeline.read_text()
    stages = read_document(pipeline)["stages"]
    del stages["mine"]
    assert stages == read_document(ROOT / "dvc.yaml")["stages"]
    assert (project.root / ".dvc/config").read_text() == (ROOT / ".dvc/config").read_text()
    (project.root / "data/texts.csv").write_text("edited in place")
    assert (project.root / "in-cache").read_text() == "as committed"


@pytest.mark.parametrize("has_source", [True, False])
def test_the_source_that_0_3_0_named_in_git_becomes_a_setting_where_it_exists(has_source, tmp_path):
    root, source = tmp_path / "project", tmp_path / "photos/texts.csv"
    shutil.unpack_archive(ROOT / "tests/stored/0.3.0.tar.xz", root, filter="data")
    pointer, project = root / "data/source.dvc", Project(root, root)
    pointer.write_text(pointer.read_text().replace("/srv", str(tmp_path)))
    before = read_document(pointer)
    if has_source:
        write_table(source.parent, 42)
    for _ in range(2):
        migrate(project)
    assert read_document(pointer) == ({"outs": before["outs"]} if has_source else before)
    assert project.settings.data_source == (source if has_source else None)
    refresh_data.fn(project)
    assert len(list(root.glob("data/source/pictures/*"))) == (42 if has_source else 40)


def test_the_sweep_decisions_votes_and_pictures_of_0_4_0_carry_over(tmp_path):
    """Its run is the champion. A sweep's winner passed the gate and got three votes; a round failed."""
    shutil.unpack_archive(ROOT / "tests/stored/0.4.0.tar.xz", tmp_path, filter="data")
    tracker = Tracker(project := Project(tmp_path, tmp_path))
    assert project.settings.data_source == Path("/srv/photos/texts.csv")
    winner, loser = leaderboard(gather(Records(tracker), ["short-b54c57"]).records).rows
    assert (winner.name, winner.run.swept) == (
        "trial-2 S_max=2 coherent-small short-b54c57",
        {"generate.max_sentences": False},
    )
    assert (round(winner.test["meteor"], 2), loser.test) == (10.77, {})
    assert [event.what for event in gather(Records(tracker)).events] == ["promoted", "pending", "failed"]
    with serving(project) as url, httpx.Client(base_url=url, auth=("admin", project.password)) as pages:
        pages.timeout = 120
        assert "it wins 50% of blind votes" in pages.get("/decision").text
        image = pages.get(f"/runs/{winner.run.id}/image", params={"name": "pictures/2.png"})
        assert "Against" in pages.get(f"/runs/{winner.run.id}").text
        Votes(project.state / "votes.db").cast(Vote("someone", "0" * 32, winner.run.id, "2.png", None))
        assert pages.get(f"/runs/{winner.run.id}").is_success, "a rival that MLflow has purged"
    assert image.headers["content-type"] == "image/jpeg"
    assert image.content not in {sample.jpeg for sample in winner.run.samples}
    approve(registry := Registry(tracker), registry.pending(), "someone")
    assert registry.champion().run_id == winner.run.id
