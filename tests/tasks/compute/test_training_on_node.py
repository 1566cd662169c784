import json
import shutil
from dataclasses import asdict

from samples import CPU, params, run_stages
from tiny_vlms import save_vlm

from paragen.tasks.compute.remote.inputs import input_files
from paragen.tasks.compute.remote.order import Order
from paragen.tasks.compute.remote.shipping import RESULT, send_inputs
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.training_worker import train_on_node
from paragen_core.training.team import Team


def test_a_node_fine_tunes_from_the_storage_alone_as_this_machine_does(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAGEN_CACHE_DIR", str(tmp_path / "node"))
    config = params(
        "prepare.source.count=20",
        f"extract={{model: {save_vlm(tmp_path / 'mine/base')}, precision: float32}}",
        "train={epochs: 1, min_steps: 1, selection: {scores: [cider], max_words: 5}}",
        "generate={max_sentences: 1, max_words: 5}",
        preset="best",
    )
    outputs = run_stages(config, tmp_path / "mine/project")
    history = (outputs["train"] / "history.json").read_bytes()
    recipe = outputs.recipe("train", config.train, "prepare", "extract", "pretrain")
    order = Order("train", "job", str(tmp_path / "storage"), None, {}, 1, 1, {"recipe": asdict(recipe)})
    job, news = Storage.of_job(order), {}
    send_inputs(order, input_files(recipe, outputs))
    shutil.rmtree(tmp_path / "mine")

    train_on_node(order, Team(CPU), news.__setitem__)
    assert (job / RESULT / "history.json").read() == history
    assert news["epochs"] == json.loads(history)
