"""What a trial gives, and the lanes that trials run in."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paragen.tasks.compute.gpus import usable_gpus
from paragen.tasks.project.settings import Settings, usable_cores
from paragen_core.evaluation.results import Figures


@dataclass(frozen=True)
class Outcome:
    experiment: str
    commit: str
    run_id: str
    stages: dict[str, str]
    metrics: dict[str, Figures]


def by_rank(trials: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of a sweep's summary. Those that did not finish come last."""
    return sorted(trials, key=lambda trial: trial["rank"] or math.inf)


def lanes(settings: Settings) -> list[dict[str, str]]:
    """The variables of each trial that can run at one time. Lanes share no GPU unless asked to."""
    gpus = usable_gpus()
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
