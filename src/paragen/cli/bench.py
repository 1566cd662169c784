"""The command that times paragen."""

import json

import typer

from paragen.cli.options import Json

app = typer.Typer()


@app.command()
def bench(as_json: Json = False) -> None:
    """Time training, decoding and scoring beside plain versions, at the papers' sizes."""
    from paragen.cli.display import print_table
    from paragen_core.config.params import flatten
    from paragen_core.devices import best_device
    from paragen_core.families.recurrent.bench.measure import measure_all
    from paragen_core.families.recurrent.bench.workload import Workload

    figures = measure_all(Workload(), best_device())
    if as_json:
        print(json.dumps(figures))
    else:
        print_table([figures.pop("device"), ""], [[name, f"{value:.3g}"] for name, value in flatten(figures)])
