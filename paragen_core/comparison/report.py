"""The comparison of runs as one HTML page that needs no network, or as CSV."""

import base64
import csv
import io
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from paragen_core.comparison import charts
from paragen_core.comparison.leads import lead, length_free, verdict
from paragen_core.comparison.published import published
from paragen_core.comparison.runs import RunRecord, can_be_paired, differing_parameters, ranked
from paragen_core.evaluation.results import FIGURE_LABELS, selection_score

_COLUMNS = ("meteor", "cider", "cider_no_length", "words", "bleu_1", "bleu_4", "repeated_4grams")
_SHOWN_IN_FULL = 4
# METEOR, CIDEr, BLEU-1 and BLEU-4 on the Stanford test split, from table 1 of Chatterjee and Schwing.
_PUBLISHED_ROWS = ("regions-hierarchical", "coherent-nc", "coherent-ng", "coherent", "people")


def _data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def html_report(title: str, records: Sequence[RunRecord]) -> str:
    runs, selection = ranked(records)
    best, others = runs[0].scored, [run.scored for run in runs[1:]] if can_be_paired(runs) else []
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "data_address": _data_address,
        "selection": lambda f: selection_score(f, selection),
    }
    template = environment.from_string((files(__package__) / "report.html.j2").read_text("utf-8"))
    curves = {"val_loss_word": "validation word loss", "val_selection": "selection score while training"}
    return template.render(
        title=title,
        runs=runs,
        top=runs[:_SHOWN_IN_FULL],
        selection=[FIGURE_LABELS[name] for name in selection],
        columns={name: FIGURE_LABELS[name] for name in _COLUMNS},
        differing=differing_parameters(runs),
        findings=verdict(best, others, selection),
        leads=[(lead(best, other, selection), lead(best, other, length_free(selection))) for other in others],
        published={name: published("stanford")[name] for name in _PUBLISHED_ROWS},
        curves={label: charts.learning_curve(runs, name, label) for name, label in curves.items()},
        parameter_charts=charts.parameter_charts(runs, selection),
    )


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number else cell


def csv_report(records: Sequence[RunRecord]) -> str:
    runs, selection = ranked(records)
    keys, names = differing_parameters(runs), list(runs[0].scored.figures)
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["rank", "run_id", "name", *keys, "val_selection", *(f"val_{name}" for name in names)])
    for rank, run in enumerate(runs, 1):
        texts = map(_as_text, [run.id, run.name, *(run.params.get(key, "") for key in keys)])
        figures = run.scored.figures
        table.writerow([rank, *texts, selection_score(figures, selection), *map(figures.get, names)])
    return text.getvalue()
