"""The command that times paragen."""

import json
import pkgutil

import typer

from paragen.cli.options import Json

app = typer.Typer()


@app.command()
def bench(as_json: Json = False) -> None:
    """Time training, decoding and scoring beside plain versions, at the papers' sizes."""
    from paragen.cli.display import print_table
    from paragen_core.config.family import families
    from paragen_core.config.params import flatten

    figures = {
        name: value
        for family in families().values()
        if family.benchmark
        for name, value in pkgutil.resolve_name(family.benchmark)().items()
    }
    if as_json:
        print(json.dumps(figures))
    else:
        print_table([figures.pop("device"), ""], [[name, f"{value:.3g}"] for name, value in flatten(figures)])
