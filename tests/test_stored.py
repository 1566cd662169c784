"""What each release stored still opens. Each archive is a tiny project, run by that release."""

import shutil
from pathlib import Path

import pytest

import paragen
from paragen.tasks.project.folder import Project
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.results import Results
from paragen_core.families.recurrent.config.extract import BackboneConfig
from paragen_core.families.recurrent.encoder.extractor import Extractor, ExtractorSpec
from paragen_core.stages.generate import generate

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


def test_its_parameters_features_and_weights_give_its_predictions(project):
    outputs, written = project.outputs, read_results(project.outputs.predictions("val"))
    assert Results.load(outputs["evaluate"]).scores["val"]["cider"] > 0
    shutil.rmtree(outputs["generate"])
    generate(project.params().generate, outputs)
    assert read_results(outputs.predictions("val")) == written


def test_its_feature_cache_keeps_its_name(project):
    stored = ExtractorSpec.model_validate(project.outputs.manifest("extract").summary["extractor"])
    now = Extractor(BackboneConfig.model_validate(stored.config.model_dump())).spec
    assert now.identity == (project.root / "cache-name.txt").read_text().strip()
