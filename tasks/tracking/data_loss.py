"""Noticing that a source has lost much of what the champion was made from."""

from pathlib import PurePosixPath

from mlflow.entities import Run

from paragen.tasks.project.folder import Project
from paragen_core.data.records import SPLITS
from paragen_core.errors import UserError


def check_data_is_there(workspace: Project, champion: Run) -> None:
    """Other data that the parameters name may be as small as it likes."""
    params, summary = workspace.params(), workspace.outputs.manifest("prepare").summary
    source, before = params.prepare.source, champion.data.params.get("prepare.source.path", "")
    # A refreshed copy keeps its folder and its name, but the folders between them follow the images.
    if source.kind != "files" or _ends(source.path) != _ends(before):
        return
    for unit in ("images", "paragraphs"):
        had = sum(champion.data.metrics.get(f"prepare/{unit}.{split}", 0) for split in SPLITS)
        has = sum(summary[unit].values())
        if has < (1 - params.retrain.max_data_loss) * had:
            raise UserError(
                f"Much of the data is gone: it has {has:,} {unit}, and the champion's had {had:,.0f}. "
                "Nothing was trained. Restore the source, or if this is meant, raise retrain.max_data_loss."
            )


def _ends(path: str) -> tuple[str, ...]:
    parts = PurePosixPath(path).parts
    return parts[:2] + parts[-1:]
