"""Exporting the model that `--model` names, and scoring it on the project's validation images."""

from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen.tasks.project.full_disk import naming_a_full_disk
from paragen.tasks.tracking.chosen_model import ZERO_SHOT, project_here
from paragen.tasks.tracking.model_references import is_alias, mlflow_client, model_folder, pinned
from paragen_core.comparison.export import Validation, export_model
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.progress import log


def export(reference: str | None, folder: Path) -> None:
    if reference == ZERO_SHOT:
        raise UserError(
            "zero-shot is a public model as it is, so there is nothing to export. Train one first."
        )
    if reference and is_alias(reference):
        # Once, so that a promotion cannot come between the model and the record of its pictures.
        reference = pinned(mlflow_client(), reference)[0]
    with model_folder(reference) as source, naming_a_full_disk(folder.parent):
        run_id = pinned(mlflow_client(), reference)[1] if reference and not Path(reference).is_dir() else None
        project = project_here()
        validation = _validation(project, source, run_id) if project else None
        if not validation:
            log.info("The card will have no scores: those need a project's validation images.")
        export_model(source, folder, validation)


def _validation(project: Project, source: Path, run_id: str | None) -> Validation | None:
    outputs = project.outputs
    if not outputs["prepare"].is_dir():
        return None
    prepared = Prepared(outputs["prepare"])
    items = [item for item in prepared.items("val") if prepared.pictures[item.image_id].path]
    if run_id:
        from paragen.tasks.tracking.run_records import unseen_by
        from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow

        with reaching_mlflow():
            unseen = unseen_by(Tracker(project), run_id, prepared)
        items = [item for item in items if item.name in unseen]
    is_own = (
        source.resolve() == outputs.model.resolve()
        and source.exists()
        and outputs.manifest("generate").recipe.inputs["prepare"] == outputs.manifest("prepare").id
    )
    if len(items) < 2:
        return None
    config, cache = project.params().evaluate, project.settings.feature_cache
    return Validation(items, outputs, config, cache, is_unseen=is_own or bool(run_id))
