from importlib.resources import files

import pytest
from samples import ROOT, params

from paragen.tasks.project.creation import TEMPLATES, first_params
from paragen.tasks.project.folder import Project
from paragen.tasks.project.settings import read_settings
from paragen.tasks.servers.launching import address
from paragen_core.config.params import read_document, write_document
from paragen_core.config.presets import preset_params
from paragen_core.errors import UserError


def test_the_presets_hold_the_papers_values():
    krause, coherent = preset_params("regions-hierarchical-paper"), preset_params("coherent-paper")
    for preset, cell, max_words in ((krause, "lstm", 50), (coherent, "gru", 30)):
        model, objective, decoding = preset.train.model, preset.train.objective, preset.generate
        assert (model.cell, model.hidden_size, model.pooled_size, model.word_layers) == (cell, 512, 1024, 2)
        assert (model.region_positions, model.topic_every_word) == (False, False)
        assert (objective.lambda_sentence, objective.lambda_word) == (5, 1)
        assert (decoding.max_sentences, decoding.max_words, decoding.stop_threshold) == (6, max_words, 0.5)
        assert preset.train.selection.scores == ["meteor", "cider"]
    assert (krause.train.model.coupling, krause.train.max_sentences) == (None, None)
    assert (coherent.train.model.coupling.alpha, coherent.train.model.coupling.beta) == (1, 1.5)
    assert (coherent.train.optimizer.learning_rate, coherent.train.optimizer.halve_every) == (1e-4, 5)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epoch=3", "train.epoch is not a parameter here. Did you mean train.epochs?"),
        ("train.alpha=3", "Did you mean train.model.coupling.alpha?"),
        ("train.epochs=-1", "train.epochs: Input should be greater than or equal to 0"),
        ("train.epochs=0", "needs a trained model"),
        ("train.model.flat=true", "set coupling to null"),
        ("generate.method=template", "needs train.texts=phrase"),
        ("generate.method=consensus", "needs target_words"),
        ("extract.regions.kind=boxes", "kind must be grid or detector"),
        ("train.epochs=yes", "train.epochs: Input should be a valid integer"),
        ("train.objective.lambda_word=.nan", "finite"),
        ("train.model.coupling={alpha: 0, beta: 0}", "cannot both be zero"),
        ("train.epochs.many=3", "because train.epochs is 25"),
        ("generate.splits=[test]", "must be"),
        ("prepare.source={kind: files, path: ../x.csv}", "prepare.source.path: must lie inside data/"),
        ("train.epochs", "write KEY=VALUE"),
    ],
)
def test_a_mistake_names_its_key(assignment, message):
    with pytest.raises(UserError) as error:
        params(assignment)
    assert message in str(error.value)


def test_an_edit_keeps_comments_and_writes_every_value(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("\ufefftrain:\n  epochs: 3  # enough for now\n")
    project = Project(tmp_path, tmp_path)
    project.save_params(project.edited_params(None, ["train.optimizer.learning_rate=3e-3"])[0])
    assert "# enough for now" in path.read_text()
    assert read_document(path) == params("train.epochs=3", "train.optimizer.learning_rate=0.003").model_dump()


def test_a_preset_replaces_the_model_and_leaves_the_data(tmp_path):
    write_document(tmp_path / "params.yaml", first_params(None, has_data=False))
    project = Project(tmp_path, tmp_path)
    before = project.params()
    for preset in ("regions-hierarchical", "coherent"):
        project.save_params(project.edited_params(preset, [])[0])
        assert (project.params().train, project.params().extract) == (
            preset_params(preset).train,
            before.extract,
        )


def test_a_variable_overrides_the_settings_file(tmp_path, monkeypatch):
    path = tmp_path / "settings.toml"
    path.write_text("workers = 3\nthreads = 5\n")
    monkeypatch.setenv("PARAGEN_WORKERS", "0")
    assert (read_settings(path).workers, read_settings(path).threads) == (0, 5)
    path.write_text("worker = 3\n")
    with pytest.raises(UserError, match="worker is no setting"):
        read_settings(path)


def test_the_repository_is_a_project_as_init_makes_it():
    for name in set(TEMPLATES) - {".gitignore"}:
        assert (ROOT / name).read_text() == (files("paragen") / "template" / TEMPLATES[name]).read_text()


def test_a_servers_password_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql://me:p@ss@db/mlflow")
    assert address(Project(tmp_path, tmp_path), "mlflow") == "postgresql://db/mlflow"


def test_init_can_set_the_number_of_scenes():
    assert first_params(None, False, ["prepare.source.count=9"])["prepare"]["source"] == {
        "kind": "scenes",
        "count": 9,
    }
