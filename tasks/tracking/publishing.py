"""Putting a finished result on the dashboard, from the stages' files and only once."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import mlflow
from mlflow.entities import Run
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema, TensorSpec

import paragen_core
from paragen.tasks.project import requirements
from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.keys import (
    KEY_SCORES,
    MODEL_ARTIFACT,
    OTHER_RESULT_ID,
    PUBLISHED,
    RESULT_ID,
    TRAINING_ID,
    TRAINING_KEY,
    TRAINING_PICTURES,
)
from paragen.tasks.tracking.naming import name_by_recipe, start_run
from paragen.tasks.tracking.run_records import figures_of, has_artifact
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen.tasks.tracking.validation_pictures import log_validation_pictures
from paragen_core.comparison.names import as_stored
from paragen_core.config.family import section_of
from paragen_core.config.params import flatten
from paragen_core.data.prepared import Prepared
from paragen_core.evaluation.results import Results, selection_score
from paragen_core.files import read_json
from paragen_core.stages.outputs import Manifest, Outputs

_NOT_IN_A_NAME = re.compile(r"[^\w.-]+")


def publish(project: Project) -> str:
    """The id of the MLflow run that holds the project's current outputs."""
    with reaching_mlflow():
        return _publish(Tracker(project), project.outputs)


def _publish(tracker: Tracker, outputs: Outputs) -> str:
    training, generation, evaluation = map(outputs.manifest, ("train", "generate", "evaluate"))
    begun = tracker.runs_tagged(RESULT_ID, evaluation.id)
    if published := [run for run in begun if PUBLISHED in run.data.tags]:
        return str(published[0].info.run_id)
    results = Results.load(outputs["evaluate"])
    if twin := _with_other_splits(tracker, outputs, results):
        _add_splits(tracker, twin, outputs, results)
        return str(twin.info.run_id)
    if begun:
        _drop_artifacts(begun[0])
    # The first result of a training goes to the run that followed it. Later ones get runs of their own.
    runs = begun or [
        run for run in tracker.runs_tagged(TRAINING_KEY, training.recipe.key) if _is_free(run, training)
    ]
    run_id: str = runs[0].info.run_id if runs else start_run(tracker, training.recipe)
    later = [generation.recipe, evaluation.recipe]
    tags = {
        RESULT_ID: evaluation.id,
        TRAINING_ID: training.id,
        **{name: training.summary[name] for name in ("device", "workers", "threads")},
        **{f"{split}_version": digest for split, digest in evaluation.summary["split_versions"].items()},
        **{f"code_version.{recipe.stage}": recipe.code for recipe in later},
    }
    tracker.log(run_id, tags=tags)
    tracker.log(run_id, _metrics(results, outputs), params={recipe.stage: recipe.params for recipe in later})
    name_by_recipe(tracker, run_id)
    tracker.log_history(run_id, read_json(outputs["train"] / "history.json"))
    _log_evaluation(tracker, run_id, outputs)
    tracker.client.log_artifact(run_id, str(outputs["train"] / "history.json"))
    log_training_pictures(tracker, run_id, Prepared(outputs["prepare"]))
    log_samples(tracker, run_id, outputs["evaluate"])
    log_validation_pictures(tracker, run_id, outputs)
    _log_model(tracker, run_id, outputs)
    tracker.client.set_terminated(run_id, "FINISHED")
    tracker.log(run_id, tags={PUBLISHED: "true"})
    return run_id


def _with_other_splits(tracker: Tracker, outputs: Outputs, results: Results) -> Run | None:
    """The run of the same model, with the same validation scores."""
    recipes = [outputs.manifest(stage).recipe for stage in ("generate", "evaluate")]
    params = as_stored({recipe.stage: recipe.params for recipe in recipes})
    splits = params.pop("generate.splits")
    tags = {PUBLISHED: "true", **{f"code_version.{recipe.stage}": recipe.code for recipe in recipes}}
    scores = {name: value for name, value in results.scores["val"].items() if value is not None}
    for run in tracker.runs_tagged(TRAINING_ID, outputs.manifest("train").id):
        if (
            tags.items() <= run.data.tags.items()
            and params.items() <= run.data.params.items()
            and scores.items() <= figures_of(run).items()
            and run.data.params["generate.splits"] != splits
        ):
            return run
    return None


def _add_splits(tracker: Tracker, run: Run, outputs: Outputs, results: Results) -> None:
    run_id, evaluation = run.info.run_id, outputs.manifest("evaluate")
    if run.data.tags.get(OTHER_RESULT_ID) == evaluation.id:
        return
    if "test" in results.scores:
        _log_evaluation(tracker, run_id, outputs)
        metrics = {key: v for key, v in _metrics(results, outputs).items() if v != run.data.metrics.get(key)}
        tracker.log(run_id, metrics, tags={"test_version": evaluation.summary["split_versions"]["test"]})
    tracker.log(run_id, tags={OTHER_RESULT_ID: evaluation.id})


def _log_evaluation(tracker: Tracker, run_id: str, outputs: Outputs) -> None:
    """Without the read-only modes of DVC's cache, since test scores may have to be written over them."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(outputs["evaluate"], Path(scratch, "copy"), copy_function=shutil.copyfile)
        tracker.client.log_artifacts(run_id, str(copy), "evaluate")


def _drop_artifacts(run: Run) -> None:
    """DVC's cached outputs are read-only and MLflow copies modes, so only root could write over them."""
    place = urlsplit(run.info.artifact_uri)
    if place.scheme == "file":
        shutil.rmtree(unquote(place.path), ignore_errors=True)


def _is_free(run: Run, training: Manifest) -> bool:
    return RESULT_ID not in run.data.tags and run.data.tags.get(TRAINING_ID, training.id) == training.id


def result_metrics(results: Results, selection: Sequence[str]) -> dict[str, float]:
    figures: dict[str, Any] = {"val_selection": selection_score(results.scores["val"], selection)}
    for split, scores in results.scores.items():
        figures |= {f"{split}_{name}": value for name, value in scores.items()}
        for name, (low, high) in results.intervals[split].items():
            figures |= {f"interval/{split}_{name}_low": low, f"interval/{split}_{name}_high": high}
        for control, control_scores in results.controls[split].items():
            figures |= {f"{control}/{split}_{name}": value for name, value in control_scores.items()}
        figures |= {f"references/{split}_{name}": value for name, value in results.references[split].items()}
    figures |= {key: figures.get(f"val_{name}") for name, key in KEY_SCORES.items()}
    return {name: value for name, value in figures.items() if value is not None}


def _metrics(results: Results, outputs: Outputs) -> dict[str, float]:
    training, evaluation = (outputs.manifest(stage).recipe.params for stage in ("train", "evaluate"))
    selection = evaluation.get("selection") or training["selection"]["scores"]
    figures: dict[str, Any] = result_metrics(results, selection)
    for stage in ("prepare", "train"):
        summary = outputs.manifest(stage).summary
        figures |= {f"{stage}/{_NOT_IN_A_NAME.sub('_', name)}": value for name, value in flatten(summary)}
    return {name: value for name, value in figures.items() if isinstance(value, int | float)}


def log_training_pictures(tracker: Tracker, run_id: str, prepared: Prepared) -> None:
    """So that the model is never rescored on one of them. Outputs of 0.2.0 have no such record."""
    if prepared.training_pictures.exists():
        with tempfile.TemporaryDirectory() as scratch:
            named = shutil.copyfile(prepared.training_pictures, Path(scratch, TRAINING_PICTURES))
            tracker.client.log_artifact(run_id, str(named))


def log_samples(tracker: Tracker, run_id: str, folder: Path) -> None:
    samples = read_json(folder / "samples.json")
    # MLflow's table view groups by the first column of text, and compares the runs by the second.
    table = {
        column: [sample[column] for sample in samples] for column in ("image_id", "paragraph", "reference")
    }
    pictures = [folder / sample["thumbnail"] for sample in samples if sample["thumbnail"]]
    if len(pictures) == len(samples):
        table = {"image": [mlflow.Image(str(picture)) for picture in pictures], **table}
    # MLflow appends to a table that exists, as it would after an interrupted attempt.
    if not has_artifact(tracker, run_id, "samples.json"):
        tracker.client.log_table(run_id, table, "samples.json")


def _log_model(tracker: Tracker, run_id: str, outputs: Outputs) -> None:
    """The model carries paragen's core, so serving it installs no package of that name from anywhere."""
    # MLflow would decode a binary column itself, which garbles a data URI. Bytes pass as a string too.
    inputs: list[ColSpec | TensorSpec] = [ColSpec("string", "image")]
    if section_of("train", outputs.manifest("train").recipe.params).reads_stars:
        inputs.append(ColSpec("long", "stars", required=False))
    # The warning asks for an example input, which would put one of the user's images into the model.
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        folder = Path(scratch, MODEL_ARTIFACT)
        mlflow.pyfunc.save_model(
            folder,
            loader_module="paragen_core.serving.mlflow_model",
            data_path=str(outputs.model),
            code_paths=[str(Path(paragen_core.__file__).resolve().parent)],
            signature=ModelSignature(Schema(inputs), Schema([ColSpec("string")])),
            pip_requirements=requirements.of_served_model(),
        )
        tracker.client.log_artifacts(run_id, str(folder), MODEL_ARTIFACT)
