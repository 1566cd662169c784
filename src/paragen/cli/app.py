"""The `paragen` command."""

import sys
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
from paragen.tasks.project.privacy import stop_outside_contacts
from paragen_core.errors import StageError, UserError
from paragen_core.progress import log_to_stderr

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
    stop_outside_contacts()
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    log_to_stderr()
    try:
        app()
    except (UserError, StageError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except (PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError) as error:
        if not error.filename:
            raise
        path = error.filename2 or error.filename
        print(f"error: Cannot use {path}: {error.strerror}. Check that path and its rights.", file=sys.stderr)
        sys.exit(2)
