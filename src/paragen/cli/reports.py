"""Commands that compare runs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Json
from paragen_core.errors import UserError

app = typer.Typer()


@app.command()
def report(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Runs or sweeps. Default: all.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .html or a .csv file.")] = Path("report.html"),
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Score older runs on today's validation data.")
    ] = False,
) -> None:
    """Compare runs in one self-contained file."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking.gathering import gather
    from paragen.tasks.tracking.run_records import Records
    from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
    from paragen_core.comparison.leaderboard import leaderboard
    from paragen_core.comparison.report import csv_report, html_report
    from paragen_core.files import replacing
    from paragen_core.progress import log

    if out.suffix not in (".html", ".csv"):
        raise UserError(f"--out {out}: end the name with .html or .csv.")
    tracker = Tracker(Project.find())
    with reaching_mlflow():
        if rescore:
            from paragen.tasks.rescoring import rescored

            comparison = rescored(Records(tracker), runs or [])
        else:
            comparison = gather(Records(tracker), runs or [])
    if comparison.left_out:
        log.info(comparison.what_is_left_out)
    title = runs[0] if runs and len(runs) == 1 else tracker.project.name
    is_table = out.suffix == ".csv"
    text = csv_report(leaderboard(comparison.records)) if is_table else html_report(title, comparison)
    with replacing(out) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
    print(f"Wrote {out}")


@app.command("runs")
def list_runs(as_json: Json = False) -> None:
    """List the project's runs, oldest first."""
    from paragen.cli.display import show_runs
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking.gathering import listing
    from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow

    with reaching_mlflow():
        runs = listing(Tracker(Project.find()))
    if as_json:
        print(*(f"{json.dumps(run)}\n" for run in runs), sep="", end="")
    elif runs:
        show_runs(runs)
    else:
        print("This project has no run yet. Start with: paragen run")
