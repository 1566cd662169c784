"""Results as a terminal shows them. Users' text is never read as markup."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from paragen.tasks.project import Project
from paragen.tasks.servers import address
from paragen_core.evaluation.results import FIGURE_LABELS, Figures, Results
from paragen_core.files import read_json

_SAMPLES = 3


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table)


def _cell(figures: Figures, name: str) -> str:
    if name not in figures:
        return ""
    return "undefined" if figures[name] is None else f"{figures[name]:.2f}"


def print_scores(
    title: str, scores: Figures, intervals: Mapping[str, Sequence[float]], others: Mapping[str, Figures]
) -> None:
    rows = [
        [
            label,
            _cell(scores, name),
            "{:.1f} to {:.1f}".format(*intervals[name]) if name in intervals else "",
            *(_cell(figures, name) for figures in others.values()),
        ]
        for name, label in FIGURE_LABELS.items()
        if name in scores
    ]
    print_table([title, "score", "95% interval", *(name.replace("_", " ") for name in others)], rows)


def show_run(project: Project, stages: Mapping[str, str], run_id: str, results: Results) -> None:
    for outcome in ("ran", "cached"):
        if names := [stage for stage, state in stages.items() if state == outcome]:
            print(f"{outcome.capitalize()}: {', '.join(names)}")
    for split, scores in results.scores.items():
        print()
        print_scores(split, scores, results.intervals[split], results.controls[split])
    for sample in read_json(project.outputs["evaluate"] / "samples.json")[:_SAMPLES]:
        print(f"\n{sample['path'] or sample['image_id']}")
        _console().print(Padding(sample["paragraph"], (0, 2), expand=False))
    url = address(project, "mlflow")
    print(
        f"\nMLflow run {run_id}. "
        + (f"The dashboard is at {url}" if url else "Open the dashboard with: paragen up")
    )
