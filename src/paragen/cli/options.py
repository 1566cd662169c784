"""Options that several commands take."""

import os
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="Write this preset into params.yaml.")]
Assignments = Annotated[
    list[str] | None, typer.Option("-S", "--set", metavar="KEY=VALUE", help="Change a value in params.yaml.")
]
Workers = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Ray Train workers; 0 trains without Ray. Default: 1.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Ray cluster: http://HEAD:8265, HEAD:6379 on a node, or local."),
]


def use_workers(workers: int | None, cluster: str | None = None) -> None:
    """Through the environment, which is how a flag reaches the stages that DVC starts."""
    if workers is not None:
        os.environ["PARAGEN_WORKERS"] = str(workers)
    if cluster is not None:
        os.environ["PARAGEN_CLUSTER"] = cluster
