"""Training on the cluster, from this machine's side."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from paragen.tasks.compute.remote.inputs import input_files
from paragen.tasks.compute.remote.jobs import carry_out, new_order
from paragen.tasks.compute.remote.shipping import RESULT, send_inputs
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.project.settings import Settings
from paragen_core.files import read_json, write_json
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.training.reporting import Tell


def train_on_cluster(
    settings: Settings,
    recipe: Recipe,
    outputs: Outputs,
    work: Path,
    hear: Tell,
    shape: Mapping[str, Any] | None = None,
) -> None:
    """For the train stage, or for `pretrain` with its `shape`."""
    assert settings.cluster
    order = new_order(settings)
    # Kept until the training ends. A teammate's training of the same recipe gets a folder of its own.
    if not (noted := work / "order.json").exists():
        write_json(noted, order.id)
    order = replace(
        order, kind="train", id=read_json(noted), details={"recipe": asdict(recipe), "shape": shape}
    )
    job = Storage.of_job(order)
    send_inputs(order, input_files(recipe, outputs))
    carry_out(settings.cluster, order, hear)
    (job / RESULT).download_folder(outputs[recipe.stage])
    job.delete_folder()
