"""Training on the cluster, from this machine's side."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from paragen.tasks.compute.remote.jobs import carry_out, new_order
from paragen.tasks.compute.remote.shipping import send
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.training_worker import INPUTS, RESULT
from paragen.tasks.project.settings import Settings
from paragen_core.config.family import family_of
from paragen_core.files import read_json, write_json
from paragen_core.stages.outputs import STAGES, Outputs, Recipe
from paragen_core.training.reporting import Tell


def input_files(recipe: Recipe, outputs: Outputs) -> dict[str, Path]:
    """By their path in the folder that a node trains from. Nodes may have no way to the hub."""
    found = [path for stage in recipe.inputs if stage in STAGES for path in outputs[stage].rglob("*")]
    files = {path.relative_to(outputs.root).as_posix(): path for path in found if path.is_file()}
    if family_of(recipe.params).train.uses_networks:
        from paragen_core.features.encoder import reopen_encoder
        from paragen_core.stages.inputs import NETWORKS, encoder_spec

        if spec := encoder_spec(outputs):
            files |= {f"{NETWORKS}/{name}": path for name, path in reopen_encoder(spec).files.items()}
    return files


def train_on_cluster(settings: Settings, recipe: Recipe, outputs: Outputs, work: Path, hear: Tell) -> None:
    assert settings.cluster
    order = new_order(settings)
    # Kept until the training ends. A teammate's training of the same recipe gets a folder of its own.
    if not (noted := work / "order.json").exists():
        write_json(noted, order.id)
    order = replace(order, kind="train", id=read_json(noted), details=asdict(recipe))
    job = Storage.of_job(order)
    index = send(Storage.of(order), input_files(recipe, outputs))
    (job / INPUTS).write(json.dumps(index).encode())
    carry_out(settings.cluster, order, hear)
    (job / RESULT).download_folder(outputs[recipe.stage])
    job.delete_folder()
