"""The comparison of runs as one HTML page that needs no network, or as CSV."""

import base64
import csv
import io
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from paragen_core.comparison import charts
from paragen_core.comparison.diagnosis import diagnose
from paragen_core.comparison.findings import verdict
from paragen_core.comparison.leads import Lead, Scored, lead, length_free
from paragen_core.comparison.published import published
from paragen_core.comparison.runs import RunRecord, can_be_paired, differing_parameters, ranked
from paragen_core.evaluation.bootstrap import interval
from paragen_core.evaluation.results import FIGURE_LABELS, selection_score
from paragen_core.spreadsheet import as_text

_COLUMNS = (
    *("fidelity", "supported", "coverage", "colour_agreement", "chair_i", "object_recall"),
    *("meteor", "cider", "cider_no_length", "words", "bleu_1", "bleu_4"),
    *("repeated_4grams", "broken_sentences", "restating_sentences", "contradicting_sentences"),
)
_SHOWN_IN_FULL = 4
# METEOR, CIDEr, BLEU-1 and BLEU-4 on the Stanford test split, from table 1 of Chatterjee and Schwing.
_PUBLISHED_ROWS = ("regions-hierarchical", "coherent-nc", "coherent-ng", "coherent", "people")


def _data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _labels(names: Sequence[str]) -> str:
    labels = " and ".join(FIGURE_LABELS.get(name, name).removesuffix(" %") for name in names)
    return f"the mean of {labels}" if len(names) > 1 else labels


def _lead(first: Scored, second: Scored, names: Sequence[str]) -> Lead | None:
    return lead(first, second, names) if set(names) <= set(second.resamples) else None


def html_report(title: str, records: Sequence[RunRecord]) -> str:
    runs, selection = ranked(records)
    best, others = runs[0].scored, [run.scored for run in runs[1:]] if can_be_paired(runs) else []
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "bounds": lambda scored: interval(scored.resamples[selection].mean(axis=1)),
        "data_address": _data_address,
        "selection": lambda f: selection_score(f, selection),
    }
    template = environment.from_string((files(__package__) / "report.html.j2").read_text("utf-8"))
    logged = {name for run in runs for epoch in run.history for name in epoch}
    # The whole loss changes with the weights of its terms, which a sweep may vary.
    loss = (
        ("val_loss_word", "validation word loss")
        if "val_loss_word" in logged
        else ("val_loss", "validation loss")
    )
    curves = {loss[0]: loss[1], "val_selection": "score that chooses the epoch"}
    known = {name for run in runs for name, value in run.scored.figures.items() if value is not None}
    compared = {"lead in selection score": selection}
    if "cider" in selection:
        compared["lead without CIDEr's length penalty"] = length_free(selection)
    if "supported" in best.resamples:
        compared["lead in supported claims"] = ["supported"]
    return template.render(
        title=title,
        runs=runs,
        top=runs[:_SHOWN_IN_FULL],
        selection=_labels(selection),
        wanted=_labels(records[0].selection) if records[0].selection != selection else None,
        columns={name: FIGURE_LABELS[name] for name in _COLUMNS if name in known and [name] != selection},
        differing=differing_parameters(runs),
        findings=[*verdict(best, others, selection), *diagnose(runs[0].results, selection)],
        compared=compared,
        leads=[[_lead(best, other, names) for names in compared.values()] for other in others],
        published={name: published("stanford")[name] for name in _PUBLISHED_ROWS},
        curves={
            label: charts.learning_curve(runs, name, label)
            for name, label in curves.items()
            if name in logged
        },
        parameter_charts=charts.parameter_charts(runs, selection),
    )


def csv_report(records: Sequence[RunRecord]) -> str:
    runs, selection = ranked(records)
    keys, names = (
        differing_parameters(runs),
        list(dict.fromkeys(name for run in runs for name in run.scored.figures)),
    )
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["rank", "run_id", "name", *keys, "val_selection", *(f"val_{name}" for name in names)])
    for rank, run in enumerate(runs, 1):
        texts = map(as_text, [run.id, run.name, *(run.params.get(key, "") for key in keys)])
        figures = run.scored.figures
        table.writerow([rank, *texts, selection_score(figures, selection), *map(figures.get, names)])
    return text.getvalue()
