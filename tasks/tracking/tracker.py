"""The project's MLflow experiment."""

import getpass
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList
from sqlalchemy.exc import SQLAlchemyError

from paragen.tasks.project.folder import Project
from paragen.tasks.project.liveness import dead_runs
from paragen.tasks.project.programs import output_of
from paragen.tasks.servers.launching import (
    ADDRESS_VARIABLES,
    artifact_root,
    mlflow_database,
    sqlite_url,
    without_credentials,
)
from paragen.tasks.tracking.database import fetch_stray, follow_move
from paragen.tasks.tracking.keys import AUTHOR
from paragen_core.config.params import flatten
from paragen_core.errors import UserError
from paragen_core.outages import OutageError
from paragen_core.training.status import Epoch

# Without it, the dashboard opens on its pages for language-model traces.
_TRAINING_EXPERIMENT = {"mlflow.experimentKind": "custom_model_development"}


class TrackingError(OutageError):
    """MLflow cannot be used just now."""


@contextmanager
def reaching_mlflow() -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, ModuleNotFoundError) as error:
        raise as_tracking_error(error) from None


def as_tracking_error(error: Exception) -> TrackingError:
    if isinstance(error, MlflowException) and error.get_http_status_code() in (401, 403):
        return TrackingError(
            "MLflow refuses these credentials. Check MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD, and run this again."
        )
    cause = without_credentials(" ".join(str(error).split()))[:300]
    return TrackingError(f"MLflow cannot be used: {cause} Check MLFLOW_TRACKING_URI, and run this again.")


def all_pages[T](search: Callable[..., PagedList[T]], *arguments: Any) -> list[T]:
    """MLflow answers a search with its first page alone."""
    found = list(page := search(*arguments))
    while page.token:
        found += (page := search(*arguments, page_token=page.token))
    return found


class Tracker:
    """Writes to the server in MLFLOW_TRACKING_URI, or else straight to the project's own database."""

    def __init__(self, project: Project) -> None:
        self.project = project
        configured = os.environ.get(ADDRESS_VARIABLES["mlflow"])
        self.uri = configured or sqlite_url(mlflow_database(project))
        # MLflow logs a traceback of each error that it also raises, and prints links among --json's output.
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)
        os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
        # By default MLflow retries for minutes, in which training's progress would not be shown.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        # A server stores artifacts itself. A bare database would put them in the current folder.
        is_server = configured and "sql" not in urlsplit(self.uri).scheme
        artifacts = None if is_server else artifact_root(project)
        with FileLock(project.state / "mlflow.lock"), reaching_mlflow():
            if artifacts and not configured:
                fetch_stray(mlflow_database(project), artifacts)
            self.client = MlflowClient(self.uri, os.environ.get("MLFLOW_REGISTRY_URI") or self.uri)
            self.experiment = self._open_experiment(artifacts, is_own=not configured)
        self.close_dead_runs()

    def _open_experiment(self, location: str | None, is_own: bool) -> str:
        name = self.project.name
        found = self.client.get_experiment_by_name(name)
        if not found:
            return str(self.client.create_experiment(name, location, _TRAINING_EXPERIMENT))
        if found.lifecycle_stage == "deleted":
            raise UserError(f"The MLflow experiment {name} is deleted. Restore it, or rename the project.")
        stored = urlsplit(found.artifact_location)
        if is_own and location:
            follow_move(mlflow_database(self.project), found.artifact_location, location)
        elif stored.scheme == "file" and not Path(unquote(stored.path)).parent.is_dir():
            raise UserError(
                f"MLflow keeps the models of {name} in {unquote(stored.path)}, which this machine lacks. "
                "Share runs through a server that stores artifacts itself, or unset MLFLOW_TRACKING_URI."
            )
        return str(found.experiment_id)

    def close_dead_runs(self) -> None:
        """An outage leaves the rest for next time."""
        with suppress(TrackingError), reaching_mlflow():
            for run_id, status in dead_runs(self.project, "mlflow"):
                try:
                    self.client.set_terminated(run_id, status or "KILLED")
                except MlflowException as error:
                    if error.get_http_status_code() >= 500:
                        raise

    def runs(self, condition: str = "") -> list[Run]:
        """Newest first."""
        return all_pages(self.client.search_runs, [self.experiment], condition)

    def runs_tagged(self, tag: str, digest: str) -> list[Run]:
        return self.runs(f"tags.`{tag}` = '{digest}'")

    def log(
        self,
        run_id: str,
        metrics: Mapping[str, float] | None = None,
        params: Mapping[str, Any] | None = None,
        tags: Mapping[str, Any] | None = None,
    ) -> None:
        self.client.log_batch(
            run_id,
            metrics=[Metric(name, value, _now(), 0) for name, value in (metrics or {}).items()],
            params=[Param(name, str(value)) for name, value in flatten(params or {})],
            tags=[RunTag(name, str(value)) for name, value in (tags or {}).items()],
        )

    def log_history(self, run_id: str, history: Sequence[Epoch]) -> None:
        """Logs the epochs that the run lacks."""
        logged = {metric.step for metric in self.client.get_metric_history(run_id, "epoch/learning_rate")}
        metrics = [
            Metric(f"epoch/{name}", value, _now(), int(epoch["epoch"]))
            for epoch in history
            for name, value in epoch.items()
            if name != "epoch" and epoch["epoch"] not in logged
        ]
        self.client.log_batch(run_id, metrics=metrics)

    @property
    def author(self) -> str:
        return output_of(self.project.home, "git", "config", "user.name", check=False) or _login()

    def create_run(self, name: str, tags: Mapping[str, str]) -> str:
        tags = {AUTHOR: self.author, "mlflow.source.name": "paragen", **tags}
        return str(self.client.create_run(self.experiment, tags=tags, run_name=name).info.run_id)


def _login() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return ""


def _now() -> int:
    return int(time.time() * 1000)
