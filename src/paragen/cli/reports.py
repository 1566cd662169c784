"""Commands that compare runs."""

from pathlib import Path
from typing import Annotated

import typer

from paragen_core.errors import UserError

app = typer.Typer()


@app.command()
def report(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Runs or sweeps. Default: all.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .html or a .csv file.")] = Path("report.html"),
) -> None:
    """Compare runs in one self-contained file."""
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking.run_records import load_records, runs_to_report
    from paragen.tasks.tracking.tracker import Tracker
    from paragen_core.comparison.report import csv_report, html_report
    from paragen_core.files import replacing

    if out.suffix not in (".html", ".csv"):
        raise UserError(f"--out {out}: end the name with .html or .csv.")
    tracker = Tracker(Project.find())
    records = load_records(tracker, runs_to_report(tracker, runs or []))
    title = runs[0] if runs and len(runs) == 1 else tracker.project.name
    text = csv_report(records) if out.suffix == ".csv" else html_report(title, records)
    with replacing(out) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
    print(f"Wrote {out}")
