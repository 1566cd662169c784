"""The `paragen` command."""

from importlib.metadata import version
from typing import Annotated

import typer

from paragen.cli import (
    bench,
    data,
    experiments,
    handing_on,
    init,
    models,
    outside,
    pipeline,
    reports,
    scoring,
    servers,
    table,
)
from paragen.cli.process import naming_mistakes, set_up_process

app = typer.Typer(
    help="Train, compare and retrain models that write a paragraph about an image.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    init,
    pipeline,
    experiments,
    reports,
    table,
    models,
    handing_on,
    scoring,
    outside,
    bench,
    servers,
):
    app.add_typer(commands.app)
app.add_typer(data.app, name="data")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"paragen {version('paragen')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    set_up_process()
    with naming_mistakes():
        app()
