"""A finished run, as a comparison needs it."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paragen_core.comparison.leads import Scored
from paragen_core.errors import UserError, some_of
from paragen_core.evaluation.results import Results, selection_score
from paragen_core.training.status import Epoch


@dataclass(frozen=True)
class Sample:
    image_id: str
    paragraph: str
    reference: str
    jpeg: bytes | None
    sentences: Sequence[Mapping[str, Any]] = ()
    """The judge's verdicts, as samples.json has them. Empty where nothing was judged."""


@dataclass(frozen=True)
class RunRecord:
    id: str
    name: str
    params: dict[str, str]
    selection: list[str]
    val_version: str
    results: Results
    scored: Scored
    history: list[Epoch]
    samples: list[Sample]


def selection_of(params: Mapping[str, str]) -> list[str]:
    """The scores that rank a run, from its parameters as MLflow holds them."""
    own = ast.literal_eval(params.get("evaluate.selection", "None"))
    return list(own or ast.literal_eval(params.get("train.selection.scores", "['meteor', 'cider']")))


def ranked(runs: Sequence[RunRecord]) -> tuple[list[RunRecord], list[str]]:
    """Best first on validation, and the scores that rank them: the first run's selection scores."""
    if others := [run.name for run in runs if run.val_version != runs[0].val_version]:
        raise UserError(
            f"These runs cannot be ranked with {runs[0].name}, because they were scored on other validation "
            f"data: {some_of(others)}. Report on them separately."
        )
    names = runs[0].selection
    return sorted(runs, key=lambda run: -selection_score(run.scored.figures, names)), names


def differing_parameters(runs: Sequence[RunRecord]) -> list[str]:
    keys = sorted({key for run in runs for key in run.params} - {"generate.splits"})
    return [key for key in keys if len({run.params.get(key) for run in runs}) > 1]


def can_be_paired(runs: Sequence[RunRecord]) -> bool:
    return len({(run.params["evaluate.seed"], run.params["evaluate.resamples"]) for run in runs}) == 1
