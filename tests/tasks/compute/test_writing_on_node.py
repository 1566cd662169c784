"""A node's part is played in this process, from the storage alone."""

import shutil
from contextlib import contextmanager

import pytest
from samples import params, run_stages
from tiny_vlms import save_vlm

import paragen
from paragen.tasks.compute.remote import describing, generation
from paragen.tasks.compute.remote.writing_worker import DescribingParts, generate_on_node
from paragen.tasks.compute.scoring import paragraphs_by
from paragen.tasks.project.folder import Project
from paragen.tasks.project.settings import Settings
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.evaluation.coco_files import read_results
from paragen_core.stages.generate import generate


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    mine = tmp_path_factory.mktemp("mine")
    config = params(
        "prepare.source.count=20",
        "prepare.val_share=0.2",
        f"extract={{model: {save_vlm(mine / 'base')}, precision: float32}}",
        "train={epochs: 1, min_steps: 1, selection: {scores: [cider], max_words: 5}}",
        "generate={max_sentences: 1, max_words: 5}",
        preset="best",
    )
    return config, run_stages(config, mine / "project")


@contextmanager
def hidden(folder):
    elsewhere = folder.rename(folder.with_suffix(".hidden"))
    try:
        yield
    finally:
        elsewhere.rename(folder)


@pytest.fixture
def settings(trained, tmp_path, monkeypatch):
    def carry_out(address, order, **_):
        with hidden(trained[1].root.parent):
            if order.kind == "generate":
                return generate_on_node(order)
            return DescribingParts(order)({"id": range(order.details["parts"])})

    for module in (generation, describing):
        monkeypatch.setattr(module, "carry_out", carry_out)
    monkeypatch.setattr(describing, "MOST_AT_ONCE", 2)
    for name, value in {
        "CACHE_DIR": tmp_path / "node",
        "CLUSTER": "head:1",
        "STORAGE": tmp_path / "s",
    }.items():
        monkeypatch.setenv(f"PARAGEN_{name}", str(value))
    return Settings()


def test_a_node_generates_the_same_outputs_and_rescores_with_the_same_paragraphs(trained, settings):
    config, outputs = trained
    expected = outputs.manifest("generate")
    shutil.rmtree(outputs["generate"])
    generate(config.generate, outputs, lambda *given: generation.write_on_cluster(settings, *given))
    assert outputs.manifest("generate") == expected

    items, project = Prepared(outputs["prepare"]).items("val"), Project(outputs.root, outputs.root)
    assert paragraphs_by(outputs.model, items, project) == list(
        read_results(outputs.predictions("val")).values()
    )


def test_bad_images_are_named_in_their_places_and_a_mistake_ends_the_command(trained, settings, tmp_path):
    model, broken, gone = trained[1].model, tmp_path / "broken.png", tmp_path / "gone.png"
    broken.write_text("no picture")
    good = shutil.copy(next(trained[1].root.rglob("*.png")), tmp_path / "good.png")
    (expected,) = paragen.load(model).describe([good])
    images = [(broken, None), (gone, None), (broken, None), (good, "a rating that this model never reads")]
    *faults, found = describing.describe_on_cluster(settings, model, images)
    assert [str(path) in str(fault) for (path, _), fault in zip(images, faults, strict=False)] == [True] * 3
    assert found.paragraphs == [expected]
    with pytest.raises(UserError, match="trained without ratings"):
        list(describing.describe_on_cluster(settings, model, images, stars=3))
    assert list((tmp_path / "s/jobs").iterdir()) == []
