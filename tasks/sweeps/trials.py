"""Running one set of parameters in a workspace, as a DVC experiment and an MLflow run."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen.tasks.project.settings import Settings, usable_cores
from paragen.tasks.tracking.publishing import publish
from paragen.tasks.tracking.tracker import EXPERIMENT_TAG, Tracker
from paragen.tasks.versioning.stages import run_stages
from paragen.tasks.versioning.workspaces import save_experiment
from paragen_core.config.params import Document, write_document, write_out_in_full
from paragen_core.evaluation.results import Figures, Results
from paragen_core.training.status import Epoch

_RECORDING = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    experiment: str
    commit: str
    run_id: str
    stages: dict[str, str]
    metrics: dict[str, Figures]


def run_experiment(
    workspace: Project,
    document: Document,
    name: str,
    variables: Mapping[str, str],
    log_file: Path,
    watch: Callable[[Sequence[Epoch]], None],
) -> Outcome:
    write_out_in_full(document)
    write_document(workspace.root / "params.yaml", document)
    with log_file.open("w") as log:
        stages = run_stages(workspace, variables, log=log, watch=watch)
    return record_experiment(workspace, name, stages)


def record_experiment(workspace: Project, name: str, stages: dict[str, str]) -> Outcome:
    with _RECORDING:
        commit, run_id = save_experiment(workspace, name), publish(workspace)
        Tracker(workspace).log(run_id, tags={EXPERIMENT_TAG: name})
    return Outcome(name, commit, run_id, stages, Results.load(workspace.outputs["evaluate"]).scores)


def lanes(settings: Settings) -> list[dict[str, str]]:
    """The variables of each trial that can run at one time. Lanes share no GPU unless asked to."""
    # In another process, which spares this one torch's memory for the length of the sweep.
    probe = [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"]
    gpus = int(subprocess.run(probe, capture_output=True, check=True).stdout)
    workers = max(1, settings.workers)
    capacity = max(1, gpus // workers if gpus else usable_cores() // max(settings.threads, workers))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    return [
        {
            "OMP_NUM_THREADS": str(settings.threads),
            **(
                {"CUDA_VISIBLE_DEVICES": ",".join(visible[lane % capacity * workers :][:workers])}
                if gpus
                else {}
            ),
        }
        for lane in range(settings.parallel_trials or capacity)
    ]
