"""Commands that put a model in other programs' hands."""

from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.models import REFERENCES

app = typer.Typer()


@app.command()
def serve(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help=f"{REFERENCES} Default: the champion, or else the project's, or else zero-shot.",
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any other than loopback needs PARAGEN_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
) -> None:
    """Describe uploaded images over HTTP, and move to each new champion."""
    from paragen.server.access import token_for

    token = token_for(host)
    from paragen.server.running import run_server

    run_server(model, host, port, token)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="A model folder, a run's id or name, or champion. Default: this project's model.",
        ),
    ] = None,
) -> None:
    """Write a fine-tuned model as a folder that stock transformers loads, with a model card."""
    from paragen.tasks.tracking.exporting import export

    export(model, folder)
    print(f"Wrote {folder}. How to use it, and its scores: {folder / 'README.md'}")
