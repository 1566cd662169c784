"""Prefect flow runs that span processes: DVC starts each stage in its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast
from uuid import UUID, uuid4

import httpx
from prefect import Flow, Task, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogHandler, APILogWorker
from prefect.runtime import deployment, flow_run
from prefect.states import Crashed, Pending

from paragen.tasks.liveness import alive, dead_runs
from paragen.tasks.project import Project
from paragen_core.errors import UserError
from paragen_core.progress import log, log_to_stderr

R = TypeVar("R")
LABEL_VARIABLE = "PARAGEN_FLOW_RUN_NAME"
_PARENT = "PARAGEN_PARENT_FLOW_RUN"


def as_parent() -> dict[str, str]:
    """Variables that make another process's flows the children of the current flow run."""
    return {_PARENT: str(flow_run.id)}


def run_tracked(project: Project, flow: Flow[..., R], name: str, **parameters: Any) -> R:
    """Runs `flow` under the parent that started this process, if any, with paragen's log attached."""
    with get_client(sync_client=True) as client:
        try:
            parent = _parent_task(client, flow)
            shown = flow.serialize_parameters(parameters)
            run = client.create_flow_run(flow, name, shown, parent_task_run_id=parent, state=Pending())
        except httpx.HTTPError as error:
            raise UserError(
                f"Prefect at {client.api_url} cannot be used ({error}). Check PREFECT_API_URL."
            ) from error
    try:
        with _tracking(project, str(run.id)):
            return cast(R, run_flow(flow, run, parameters))
    finally:
        close_dead_flow_runs(project)
        # Prefect sends these in the background, and would go on trying after a temporary server has gone.
        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)


def _parent_task(client: SyncPrefectClient, flow: Flow[..., Any]) -> UUID | None:
    """Prefect ties a child to its parent through a task run that stands for the child."""
    if parent := flow_run.id or os.environ.get(_PARENT):
        stand_in = Task(flow.fn, name=flow.name)
        return client.create_task_run(stand_in, UUID(parent), dynamic_key=uuid4().hex, name=flow.name).id
    return None


@contextmanager
def _tracking(project: Project, run_id: str) -> Iterator[None]:
    """Shows paragen's log in Prefect, and lets a later command find the run if this process is killed."""
    log.addHandler(handler := APILogHandler())
    try:
        with alive(project, "prefect", run_id):
            yield
    finally:
        log.removeHandler(handler)


@contextmanager
def tracking_if_scheduled(project: Project) -> Iterator[None]:
    """Prefect's runner starts a scheduled flow without the command line and `run_tracked`."""
    if not deployment.id:
        yield
        return
    log_to_stderr()
    close_dead_flow_runs(project)
    with _tracking(project, str(flow_run.id)):
        try:
            yield
        except Exception as error:
            log.info(f"error: {error}")
            raise


def close_dead_flow_runs(project: Project) -> None:
    with get_client(sync_client=True) as client, suppress(httpx.TransportError):
        for run_id in dead_runs(project, "prefect"):
            with suppress(ObjectNotFound):
                client.set_flow_run_state(
                    UUID(run_id), Crashed(message="Its process was stopped."), force=True
                )
