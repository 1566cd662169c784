"""Finding the model folder that `--model` names."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.keys import CHAMPION, MODEL_ARTIFACT, OUTSIDE, RUN_ID
from paragen_core.errors import UserError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_REGISTERED = re.compile(r"models:/([^/@]+)(?:@([\w-]+)|/(\d+))")
_WITHIN_MLFLOW_MODEL = "data/model"


@contextmanager
def model_folder(reference: str | None) -> Iterator[Path]:
    if reference is None:
        yield Project.find().outputs.model
    elif (folder := Path(reference)).is_dir():
        yield folder / _WITHIN_MLFLOW_MODEL if (folder / "MLmodel").exists() else folder
    else:
        reference = _in_full(reference)
        client = mlflow_client()
        run_id = pinned(client, reference)[1]
        with _naming(reference):
            check_has_model(client.get_run(run_id))
            with downloaded_model(client, run_id) as downloaded:
                yield downloaded


def _in_full(reference: str) -> str:
    """A form that needs no project to be understood."""
    if RUN_ID.fullmatch(reference) or _REGISTERED.fullmatch(reference):
        return reference
    from paragen.tasks.tracking.run_references import finished_run
    from paragen.tasks.tracking.tracker import Tracker

    try:
        project = Project.find()
        if reference == CHAMPION:
            return f"models:/{project.name}@{CHAMPION}"
        return str(finished_run(Tracker(project), reference).info.run_id)
    except UserError as error:
        raise UserError(f"--model {reference} is not a folder or a run that can be used. {error}") from None


def is_alias(reference: str) -> bool:
    return reference == CHAMPION or bool((registered := _REGISTERED.fullmatch(reference)) and registered[2])


def mlflow_client() -> "MlflowClient":
    from mlflow import MlflowClient

    from paragen.tasks.tracking.tracker import Tracker

    return MlflowClient() if os.environ.get("MLFLOW_TRACKING_URI") else Tracker(Project.find()).client


def pinned(client: "MlflowClient", reference: str) -> tuple[str, str]:
    """A reference to the same model that no promotion moves, and the id of its run."""
    reference = _in_full(reference)
    if not (registered := _REGISTERED.fullmatch(reference)):
        return reference, RUN_ID.sub(r"\1", reference)
    name, alias, number = registered.groups()
    with _naming(reference):
        found = (
            client.get_model_version_by_alias(name, alias)
            if alias
            else client.get_model_version(name, number)
        )
    return f"models:/{name}/{found.version}", str(found.run_id)


@contextmanager
def _naming(reference: str) -> Iterator[None]:
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        raise UserError(f"--model {reference}: {error.message}") from error


def check_has_model(run: "Run") -> None:
    if OUTSIDE in run.data.tags:
        raise UserError(
            f"The run {run.info.run_name} holds another system's paragraphs, and no model. "
            "Choose a run that paragen trained."
        )


@contextmanager
def downloaded_model(client: "MlflowClient", run_id: str) -> Iterator[Path]:
    """Only the weights and settings: the code that is stored beside them is never run here."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(client.download_artifacts(run_id, f"{MODEL_ARTIFACT}/{_WITHIN_MLFLOW_MODEL}", scratch))
