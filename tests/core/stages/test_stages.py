"""The stages as a plain library, without any orchestrator."""

from samples import CPU, params, write_table

from paragen_core.files import read_json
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
        preset="regions-hierarchical",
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
