"""Prefect flow runs that span processes: DVC starts each stage in its own."""

import copy
import logging
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, cast
from uuid import UUID, uuid4

import httpx
from prefect import Flow, State, Task, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogHandler, APILogWorker
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Crashed, Failed, Pending

from paragen.tasks.project.folder import Project
from paragen.tasks.project.liveness import alive, close_later, dead_runs
from paragen.tasks.servers.launching import without_credentials
from paragen.tasks.servers.outcomes import result_of
from paragen_core.errors import UserError
from paragen_core.outages import OutageError
from paragen_core.progress import log, log_to_stderr

LABEL_VARIABLE = "PARAGEN_FLOW_RUN_NAME"
_PARENT = "PARAGEN_PARENT_FLOW_RUN"


class _PrefectDownError(OutageError):
    """The flow has not begun."""


def as_parent(label: str | None = None) -> dict[str, str]:
    """Variables that make another process's flows the children of the current flow run, and name them."""
    return {_PARENT: str(flow_run.id), LABEL_VARIABLE: label or str(flow_run.name)}


def run_despite_outage[R](project: Project, flow: Flow[..., R], label: str, **parameters: Any) -> R:
    """For a stage, which needs nothing of Prefect's."""
    try:
        return run_tracked(project, flow, f"{flow.name} for {label}", **parameters)
    except _PrefectDownError:
        log.info("  Prefect cannot be reached, so this stage will not show there")
    return result_of(flow.fn(**parameters))


def run_tracked[R](project: Project, flow: Flow[..., R], name: str, **parameters: Any) -> R:
    """Runs `flow` under the parent that started this process, if any, with paragen's log attached."""
    with get_client(sync_client=True) as client:
        try:
            parent = _parent_task(client, flow)
            shown = flow.serialize_parameters(parameters)
            run = client.create_flow_run(flow, name, shown, parent_task_run_id=parent, state=Pending())
        except httpx.HTTPError as error:
            raise _unusable(error) from error
    outcome: Future[R] = Future()
    try:
        with _tracking(project, str(run.id)):
            return cast(R, run_flow(_keeping_outcome(flow, outcome), run, parameters))
    except httpx.HTTPError as error:
        if not outcome.done():
            close_later(project, "prefect", str(run.id), "")
            raise _unusable(error) from error
        # The work is done, and only Prefect's record of it is missing.
        close_later(project, "prefect", str(run.id), "failed" if outcome.exception() else "completed")
        return outcome.result()
    finally:
        close_dead_flow_runs(project)
        # Prefect sends these in the background, and would go on trying after a temporary server has gone.
        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)


def _unusable(error: httpx.HTTPError) -> UserError:
    refused = isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error
    message = (
        f"Prefect at {os.environ.get('PREFECT_API_URL')} cannot be used ({error}). Check PREFECT_API_URL."
    )
    return (UserError if refused else _PrefectDownError)(without_credentials(message))


def _keeping_outcome[R](flow: Flow[..., R], outcome: Future[R]) -> Flow[..., R]:
    """Prefect drops what a flow returned or raised if it cannot tell its server."""

    @wraps(flow.fn)
    def keep(*arguments: Any, **named: Any) -> R:
        try:
            returned = flow.fn(*arguments, **named)
            outcome.set_result(result_of(returned))
        except Exception as error:
            outcome.set_exception(error)
            raise
        return returned

    keeping = copy.copy(flow)
    keeping.fn = keep
    return keeping


def _parent_task(client: SyncPrefectClient, flow: Flow[..., Any]) -> UUID | None:
    """Prefect ties a child to its parent through a task run that stands for the child."""
    if parent := flow_run.id or os.environ.get(_PARENT):
        stand_in = Task(flow.fn, name=flow.name)
        return client.create_task_run(stand_in, UUID(parent), dynamic_key=uuid4().hex, name=flow.name).id
    return None


@contextmanager
def _tracking(project: Project, run_id: str) -> Iterator[None]:
    """Shows paragen's log in Prefect, and lets a later command find the run if this process is killed."""
    # Otherwise Prefect complains of each line that it cannot deliver during an outage.
    logging.raiseExceptions = False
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
    with get_client(sync_client=True) as client, suppress(httpx.HTTPError):
        for run_id, ending in dead_runs(project, "prefect"):
            endings: dict[str, State[Any]] = {"completed": Completed(), "failed": Failed()}
            with suppress(ObjectNotFound):
                state = endings.get(ending, Crashed(message="Its process was stopped."))
                client.set_flow_run_state(UUID(run_id), state, force=True)
                of_run = FlowRunFilter(id=FlowRunFilterId(any_=[UUID(run_id)]))
                for task_run in client.read_task_runs(flow_run_filter=of_run):
                    if not (task_run.state and task_run.state.is_final()):
                        client.set_task_run_state(task_run.id, state.fresh_copy(), force=True)
