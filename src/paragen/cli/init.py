"""The command that makes a project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Assignments, Preset

app = typer.Typer()

ImageColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column that holds the images.")]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column that holds the texts, or their files' ending.")
]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    preset: Preset = None,
    data: Annotated[Path | None, typer.Option(help="Images and texts. Default: generated scenes.")] = None,
    image_column: ImageColumn = None,
    text_column: TextColumn = None,
    assignments: Assignments = None,
) -> None:
    """Make a git and DVC project."""
    from paragen.tasks.project.creation import create_project
    from paragen_core.data.records import Columns

    create_project(folder, preset, data, assignments or [], Columns(image_column, text_column))
    print(f"Made the project. Next:\n  cd {shlex.quote(str(folder))}\n  paragen run")
