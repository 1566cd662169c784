"""Results as a terminal shows them. Users' text is never read as markup."""

import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from paragen.tasks.project.folder import Project
from paragen.tasks.servers.launching import address
from paragen.tasks.sweeps.trials import by_rank
from paragen_core.comparison.names import short_key, short_value
from paragen_core.evaluation.results import FIGURE_LABELS, Figures, Results
from paragen_core.files import read_json

_SAMPLES = 3
_SWEEP_COLUMNS = ("supported", "coverage", "meteor", "cider", "cider_no_length", "words")
_RUN_COLUMNS = ("selection", "supported", "meteor", "cider")


def _console() -> Console:
    # Into a pipe or a log, rich would fold the table to 80 columns.
    return Console(width=None if sys.stdout.isatty() else 200, markup=False, emoji=False, highlight=False)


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


def print_results(results: Results) -> None:
    for split, scores in results.scores.items():
        print()
        others = {**results.controls[split], "references": results.references[split]}
        print_scores(split, scores, results.intervals[split], others)


def results_as_json(results: Results) -> dict[str, Any]:
    return {"metrics": results.scores, "intervals": results.intervals, "controls": results.controls}


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(text, min(_console().width, 100), initial_indent=indent, subsequent_indent=indent)


def show_run(
    project: Project, stages: Mapping[str, str], run: str, results: Results, problems: Sequence[str]
) -> None:
    for outcome in ("ran", "cached"):
        if names := [stage for stage, state in stages.items() if state == outcome]:
            print(f"{outcome.capitalize()}: {', '.join(names)}")
    print_results(results)
    for sample in read_json(project.outputs["evaluate"] / "samples.json")[:_SAMPLES]:
        rating = f", rated {sample['stars']} of 5" if sample.get("stars") else ""
        print(f"\n{sample['path'] or sample['image_id']}{rating}")
        print(_fill(sample["paragraph"], "  "))
        if doubted := dict.fromkeys(claim for one in sample.get("sentences", []) for claim in one["doubted"]):
            print(_fill(f"(Not borne out by the image: {', '.join(doubted)})", "  "))
    url = address(project, "mlflow")
    print(
        f"\nMLflow run {run}. "
        + (f"It is in MLflow at {url}" if url else "Open the dashboard with: paragen up")
    )
    for problem in problems:
        print(f"\n{_fill(problem)}")


def show_sweep(summary: Mapping[str, Any]) -> None:
    trials = by_rank(summary["trials"])
    keys, known = list(trials[0]["params"]), trials[0]["metrics"].get("val", {})
    shown = [name for name in _SWEEP_COLUMNS if known.get(name) is not None]
    has_seeds = len(trials[0]["seed_scores"]) > 1
    rows = [
        [
            f"{summary['name']}-{trial['number']}",
            *(short_value(trial["params"][key]) for key in keys),
            f"{trial['score']:.2f}" if trial["runs"] else trial["state"],
            *([_range(trial["seed_scores"])] if has_seeds else []),
            *(_cell(trial["metrics"].get("val", {}), name) for name in shown),
        ]
        for trial in trials
    ]
    labels = [*(short_key(key, keys) for key in keys), "score", *["over seeds"] * has_seeds]
    print_table(["trial", *labels, *(FIGURE_LABELS[name] for name in shown)], rows)
    if best := summary["best"]:
        print("", *summary["findings"], sep="\n")
        if test := best["metrics"].get("test"):
            print("On test: " + ", ".join(f"{FIGURE_LABELS[name]} {_cell(test, name)}" for name in shown))
        print(f"\nBring the winner into your workspace:  dvc exp apply {best['runs'][0]['experiment']}")
        print(f"Write the report:                      paragen report {summary['name']}")
        print(f"Make the winner the champion:          paragen promote {best['runs'][0]['experiment']}")


def _range(scores: Sequence[float]) -> str:
    return f"{min(scores):.2f} to {max(scores):.2f}" if scores else ""


def _standing(run: Mapping[str, Any]) -> str:
    if run["champion"]:
        return "champion"
    return "was champion" if run["decision"] == "promoted" else str(run["decision"] or run["state"])


def show_runs(runs: Sequence[Mapping[str, Any]]) -> None:
    shown = [name for name in _RUN_COLUMNS if any(name in run["metrics"].get("val", {}) for run in runs)]
    rows = [
        [
            run["run_id"][:8],
            run["name"],
            run["preset"],
            run["author"],
            _standing(run),
            (run["val_version"] or "")[:4],
            *(_cell(run["metrics"].get("val", {}), name) for name in shown),
        ]
        for run in runs
    ]
    labels = [FIGURE_LABELS.get(name, "score") for name in shown]
    print_table(["id", "name", "preset", "author", "state", "data", *labels], rows, text_columns=6)
