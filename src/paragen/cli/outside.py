"""Commands for comparing with a system that was trained elsewhere."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from paragen.cli.options import Json

app = typer.Typer()


class SplitName(StrEnum):
    train = "train"
    val = "val"
    test = "test"


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    split: Annotated[SplitName, typer.Option(help="The split to write.")] = SplitName.val,
) -> None:
    """Write a split's images and references, for a model that is trained elsewhere."""
    from paragen.tasks.project.folder import Project
    from paragen_core.comparison.exchange import IMAGES_FOLDER, REFERENCES_FILE, export_split

    project = Project.find()
    with project.minding_disks():
        count = export_split(project.outputs, split.value, folder)
    print(
        f"Wrote {count:,} images to {folder / IMAGES_FOLDER}, and their texts to {folder / REFERENCES_FILE}"
    )
    if split is SplitName.val:
        print("Put another system's paragraphs on the leaderboard with: paragen add PREDICTIONS --name NAME")


@app.command()
def add(
    predictions: Path,
    name: Annotated[str, typer.Option(help="What the leaderboard calls this system.")],
    as_json: Json = False,
) -> None:
    """Put another system's paragraphs about the validation images on the leaderboard."""
    from paragen.cli.display import print_results, results_as_json
    from paragen.tasks.project.folder import Project
    from paragen.tasks.tracking.outside_runs import add_outside_run

    run_id, name, results = add_outside_run(Project.find(), predictions, name)
    if as_json:
        print(json.dumps({"run_id": run_id, "name": name, **results_as_json(results)}))
    else:
        print_results(results)
        print(f"\nMLflow run {run_id}, named {name}. Compare it with the others: paragen report")
