"""The generate stage's writing, on one node."""

import json
from dataclasses import replace
from typing import Any

from paragen.tasks.compute.remote.inputs import input_files
from paragen.tasks.compute.remote.jobs import carry_out, new_order, temporary
from paragen.tasks.compute.remote.shipping import RESULT, send_inputs
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.writing_worker import DECODING
from paragen.tasks.project.settings import Settings
from paragen_core.config.family_sections import GenerateSection
from paragen_core.progress import log
from paragen_core.stages.generate import generate_recipe
from paragen_core.stages.outputs import Outputs


def write_on_cluster(settings: Settings, config: GenerateSection, outputs: Outputs) -> dict[str, Any]:
    """Stands in for `write_outputs`."""
    assert settings.cluster
    log.info("  writing on the cluster")
    with temporary(replace(new_order(settings), kind="generate", workers=1)) as order:
        job = Storage.of_job(order)
        send_inputs(order, input_files(generate_recipe(config, outputs), outputs))
        carry_out(settings.cluster, replace(order, details=config.model_dump()))
        (job / RESULT).download_folder(outputs["generate"])
        decoding: dict[str, Any] = json.loads((job / DECODING).read() or b"")
    return decoding
