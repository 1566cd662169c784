"""A finished run, as a comparison needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from paragen_core.comparison.leads import Scored
from paragen_core.comparison.names import stored_value
from paragen_core.config.family import section_of
from paragen_core.config.keys import Document, assign
from paragen_core.errors import UserError, some_of
from paragen_core.evaluation.results import Results
from paragen_core.files import read_json
from paragen_core.training.status import Epoch

_PAPERS_RULE = ["meteor", "cider"]
_JUDGED = ("fidelity", "supported")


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
    images: int = 0
    """How many validation images it was scored on."""
    author: str = ""
    started: int = 0
    """In milliseconds since 1970."""
    preset: str = ""
    model: str = ""
    """Equal for runs that scored the same weights and decoding. Empty for another system's paragraphs."""
    origin: str = ""
    """Equal for runs that were made from the same data by the same code."""
    swept: Mapping[str, bool] = field(default_factory=dict)
    """The keys that its sweep varied, and whether on a log scale."""
    is_rescored: bool = False
    is_champion: bool = False
    decision: str = ""
    """What a round, or a person, decided about it."""
    reason: str = ""


def read_evaluation(folder: Path, split: str = "val") -> dict[str, Any]:
    """Those fields of a record that the evaluate stage's folder gives."""
    results = Results.load(folder)
    samples = [
        Sample(
            s["image_id"],
            s["paragraph"],
            s["reference"],
            (folder / s["thumbnail"]).read_bytes() if s["thumbnail"] else None,
            s.get("sentences", []),
        )
        for s in read_json(folder / "samples.json")
    ]
    return {
        "results": results,
        "scored": Scored(results.scores[split], pd.read_parquet(folder / f"{split}_resamples.parquet")),
        "samples": samples,
        "images": pq.read_metadata(folder / f"{split}.parquet").num_rows,
    }


def selection_of(params: Mapping[str, str]) -> list[str]:
    """The scores that rank a run, from its parameters as MLflow holds them."""
    own = stored_value(params.get("evaluate.selection", "None"))
    return list(own or stored_value(params.get("train.selection.scores", "None")) or _PAPERS_RULE)


def reads_stars(run: RunRecord) -> bool:
    document: Document = {"train": {}}
    for key, text in run.params.items():
        if key.startswith("train."):
            assign(document, key, stored_value(text))
    return bool(section_of("train", document["train"]).reads_stars)


def comparable(runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Where the runs had different judges, or some had none, they lose the scores that depend on it."""
    if others := [run.name for run in runs if run.val_version != runs[0].val_version]:
        raise UserError(
            f"These runs cannot be ranked with {runs[0].name}, because they were scored on other validation "
            f"data: {some_of(others)}. Report on them separately, or add --rescore."
        )
    assessed = [run for run in runs if run.scored.figures.get("fidelity") is not None]
    judges = {
        tuple(sorted(p for p in run.params.items() if p[0].startswith("evaluate.judge"))) for run in assessed
    }
    if len(judges) <= 1:
        return list(runs)
    return [replace(run, scored=run.scored.without(_JUDGED)) for run in runs]


def ranking_scores(runs: Sequence[RunRecord]) -> list[str]:
    """The first run's, if all runs have them."""
    for rule in (runs[0].selection, ["coverage"], _PAPERS_RULE):
        if names := [name for name in rule if all(run.scored.figures.get(name) is not None for run in runs)]:
            break
    return names


def setting(run: RunRecord, key: str) -> str | None:
    """Its value, or "none" in a section that is switched off. None if the run's release or kind lacks it."""
    sections = (key.rsplit(".", cut)[0] for cut in range(1, key.count(".") + 1))
    return run.params.get(key, "none" if any(section in run.params for section in sections) else None)


def differing_parameters(runs: Sequence[RunRecord]) -> list[str]:
    keys = sorted({key for run in runs for key in run.params} - {"generate.splits", "evaluate.selection"})
    return [key for key in keys if len({setting(run, key) for run in runs} - {None}) > 1]


def can_be_paired(runs: Sequence[RunRecord]) -> bool:
    return len({(run.params["evaluate.seed"], run.params["evaluate.resamples"]) for run in runs}) == 1
