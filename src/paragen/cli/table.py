"""The command that rebuilds the papers' tables."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from paragen.cli.options import Cluster, Json, Workers, use_workers
from paragen_core.errors import StageError, UserError

app = typer.Typer()
_SCORES = ("meteor", "cider", "cider_no_length", "bleu_1", "bleu_2", "bleu_3", "bleu_4")
_STYLE = ("words", "words_std", "diversity", "nouns", "verbs", "adjectives", "pronouns", "vocabulary")


@app.command()
def table(
    presets: Annotated[list[str], typer.Argument(metavar="PRESET...")],
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Trainings of each preset.")] = 1,
    assignments: Annotated[
        list[str] | None, typer.Option("-S", "--set", metavar="KEY=VALUE", help="Change every preset.")
    ] = None,
    test: Annotated[bool, typer.Option("--test", help="Score on test, as the papers do.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run presets, and print their scores beside the published ones."""
    from paragen.cli.sweeping import run_sweep
    from paragen.tasks.project.folder import Project
    from paragen_core.config.sweep import preset_sweep

    use_workers(workers, cluster)
    project = Project.find()
    plan = preset_sweep(presets, assignments or [], seeds, test, project.edited_params(None, [])[0])
    trials = run_sweep(project, "table", plan)["trials"]
    from paragen.tasks.tracking.run_records import load_record
    from paragen.tasks.tracking.run_references import finished_run
    from paragen.tasks.tracking.tracker import Tracker
    from paragen_core.comparison.table import papers_table

    tracker, split = Tracker(project), "test" if test else "val"
    outcomes = {t["params"]["preset"]: t.get("test_runs" if test else "runs") for t in trials if t["runs"]}
    if None in outcomes.values():
        raise UserError("The data has fewer than two test images. Leave out --test.")
    runs = {
        preset: [
            load_record(tracker, finished_run(tracker, run["run_id"]), split) for run in outcomes[preset]
        ]
        for preset in presets
        if preset in outcomes
    }
    if runs:
        result = papers_table(runs, split)
        print(json.dumps(result)) if as_json else _show(result)
    if failed := [trial["params"]["preset"] for trial in trials if not trial["runs"]]:
        raise StageError(f"These presets failed, as is said above: {', '.join(failed)}.")


def _show(result: Mapping[str, Any]) -> None:
    from paragen.cli.display import print_table
    from paragen_core.evaluation.results import FIGURE_LABELS

    rows = []
    for row in result["rows"]:
        bounds, reported = row["intervals"], row["published"]
        halves = {name: (high - low) / 2 for name, (low, high) in bounds.items()}
        rows.append([row["preset"], *(f"{row['scores'][n]:.1f} ±{halves[n]:.1f}" for n in _SCORES)])
        if reported:
            rows.append(["  published", *(f"{reported[n]:.2f}" if n in reported else "" for n in _SCORES)])
    print_table([result["split"], *(FIGURE_LABELS[name] for name in _SCORES)], rows)
    print(
        f"± is half the 95% interval over images. Published scores are on the full {result['benchmark']} "
        "test split, with other features.\n"
    )
    styles = {row["preset"]: row["scores"] for row in result["rows"]} | {"references": result["references"]}
    print_table(
        ["", *(name.replace("_", " ") for name in _STYLE)],
        [
            [name, *(f"{figures[n]:.{int(n != 'vocabulary')}f}" for n in _STYLE)]
            for name, figures in styles.items()
        ],
    )
    if result["orderings"]:
        print("\nThe papers' order, by the mean of METEOR and CIDEr:")
    for one in result["orderings"]:
        print(f"  {one['higher']} above {one['lower']}: {one['outcome']}, {one['lead']}")
