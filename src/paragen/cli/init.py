"""The command that makes a project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Assignments, Preset

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    preset: Preset = None,
    data: Annotated[Path | None, typer.Option(help="Images and texts. Default: generated scenes.")] = None,
    assignments: Assignments = None,
) -> None:
    """Make a git and DVC project."""
    from paragen.tasks.project.creation import create_project

    create_project(folder, preset, data, assignments or [])
    print(f"Made the project. Next:\n  cd {shlex.quote(str(folder))}\n  paragen run")
