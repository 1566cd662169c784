"""train: gives the weights of the best epoch, and the history."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from paragen_core.config.family_sections import TrainSection
from paragen_core.data.prepared import Item
from paragen_core.families.base import Training
from paragen_core.features.subjects import subjects
from paragen_core.files import write_json
from paragen_core.stages.inputs import inputs_after
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.training.bookkeeping import Scoring, best_epoch
from paragen_core.training.loop import Trainer
from paragen_core.training.selection import validation_scoring
from paragen_core.training.status import SELECTION
from paragen_core.training.team import Team


def train(
    config: TrainSection,
    recipe: Recipe,
    outputs: Outputs,
    work: Path,
    team: Team,
    cache_folder: Path | None = None,
) -> None:
    """Every worker calls this. `work` holds the checkpoints, since DVC empties a stage's output."""
    inputs = inputs_after("pretrain", outputs)
    training: Training = config.code()(config, inputs)
    trainer = Trainer(training.objective, config, team, work)

    def describe(items: Sequence[Item]) -> Iterable[str]:
        return training.write(subjects(items, inputs.features))

    items = inputs.prepared.items("val")[: config.selection.images]
    with validation_scoring(describe, items, config.selection, team, cache_folder) as write:

        def validate(epoch: int) -> Scoring:
            figures = trainer.validation_losses(training.held_out) if len(training.held_out) else {}
            if not config.is_candidate(epoch):
                return lambda: figures
            scoring = write()
            figures |= training.diagnose(team)
            return lambda: figures | scoring()

        if config.last_epoch:
            history = trainer.fit(training.examples, validate)
        else:
            training.objective.to(team.device).eval()
            history = [{"epoch": 0, "learning_rate": 0, **validate(0)()}]
    if team.leads:
        write_json(outputs["train"] / "history.json", history)
        write_json(outputs["train"] / "selection.json", [epoch for epoch in history if SELECTION in epoch])
        summary = {
            "best_epoch": best_epoch(history)["epoch"],
            "parameters": sum(p.numel() for group in training.objective.parameter_groups() for p in group),
            **training.save(outputs["train"]),
            "device": team.device.type,
            "workers": team.size,
            "threads": torch.get_num_threads() * team.size,
        }
        outputs.seal(recipe, summary)
