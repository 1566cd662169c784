"""The stages as a plain library, without any orchestrator."""

from samples import CPU, params, write_table

from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.results import Results
from paragen_core.files import read_json, write_json
from paragen_core.stages import evaluate
from paragen_core.stages.extract import extract
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare
from paragen_core.stages.pretrain import pretrain
from paragen_core.stages.train import train
from paragen_core.training.team import Team


def test_transfer_lowers_the_first_validation_loss(tmp_path, tiny_backbone):
    table = write_table(tmp_path / "data", 150)
    table.write_text(table.read_text().replace("\n", ",train\n").replace("text,train", "text,split"))
    for number in range(30, 150):
        (table.parent / f"pictures/{number}.png").unlink()
    config = params(
        "prepare={source: {kind: files, path: data}, missing_images: unpaired, val_from_train: true}",
        "prepare.val_share=0.3",
        f"extract={{backbone: {tiny_backbone}, image_size: 32}}",
        "pretrain={texts: [unpaired], epochs: 4, batch_size: 16}",
        "train.epochs=1",
        "train.model.hidden_size=32",
        "train.selection.scores=[cider]",
        preset="regions-hierarchical-paper",
    )
    outputs = Outputs(tmp_path)
    prepare(config.prepare, outputs)
    extract(config.extract, outputs, tmp_path / "cache")
    recipe = outputs.recipe("pretrain", config.pretrain, "prepare")

    def first_loss(work):
        train(config.train, outputs.recipe("train", config.train), outputs, tmp_path / work, Team(CPU))
        return read_json(outputs["train"] / "history.json")[0]["val_loss_word"]

    outputs.seal(recipe, {})
    from_scratch = first_loss("scratch")
    pretrain(config.pretrain, config.train.pretrain_inputs, outputs, tmp_path / "words", Team(CPU))
    assert first_loss("transferred") < from_scratch


def test_controls_are_computed_once_for_the_same_data_and_labels(tmp_path, monkeypatch):
    write_table(tmp_path / "data", 20)
    config, outputs = (
        params(
            "prepare={source: {kind: files, path: data}, val_share: 0.4}",
            "evaluate={judge: null, resamples: 200, objects: data/objects.json}",
        ),
        Outputs(tmp_path),
    )
    prepare(config.prepare, outputs)
    texts = {item.name: "A dog sleeps." for item in Prepared(outputs["prepare"]).items("val")}
    computed, compute = [], evaluate._without_a_model
    monkeypatch.setattr(evaluate, "_without_a_model", lambda *given: computed.append(1) or compute(*given))

    def results(objects):
        write_json(tmp_path / "data/objects.json", dict.fromkeys(texts, objects))
        evaluate.write_evaluation(
            tmp_path / "out", {"val": texts}, outputs, config.evaluate, tmp_path / "cache"
        )
        return Results.load(tmp_path / "out")

    first = results(["dog", "circle"])
    assert (results(["dog", "circle"]), len(computed)) == (first, 1)
    assert results(["cat"]).references != first.references
