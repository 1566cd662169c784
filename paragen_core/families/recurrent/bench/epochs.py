"""Whole epochs through the real training loop, from files of features, with checkpoints."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from paragen_core.families.recurrent.bench.workload import Workload
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.training.examples import Example, ParagraphExamples
from paragen_core.families.recurrent.training.objective import ParagraphObjective
from paragen_core.features.store import FeatureStore
from paragen_core.training.loop import Trainer
from paragen_core.training.team import Team


def epoch_seconds(model: Generator, config: TrainConfig, work: Workload, device: torch.device) -> list[float]:
    """Of the first three. Nothing is validated."""
    config = config.model_copy(update={"epochs": 3, "batch_size": work.batch_size})
    images, paragraphs = work.images(work.batch_size), work.paragraphs(work.examples, 0)
    examples = [Example(f"{n:08}"[::-1], None, paragraph) for n, paragraph in enumerate(paragraphs)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        store = FeatureStore(Path(folder, "features"))
        encoded = (images[n % len(images)].encoded for n in range(len(examples)))
        list(pool.map(store.__setitem__, (example.digest for example in examples), encoded))
        ends = [time.perf_counter()]

        def note_end(_: int) -> Any:
            ends.append(time.perf_counter())
            return dict

        trainer = Trainer(ParagraphObjective(model, config), config, Team(device), Path(folder, "saved"))
        trainer.fit(ParagraphExamples(examples, store, config), note_end)
    return [end - start for start, end in pairwise(ends)]
