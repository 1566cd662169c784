"""The two ways to start the driver: through Ray Jobs from anywhere, or directly on a node."""

import logging
import multiprocessing.pool
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import psutil
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from paragen.tasks.compute.remote.order import JOINED
from paragen.tasks.project.news import Look, looking_at
from paragen.tasks.project.programs import variables
from paragen.tasks.project.tether import tethered
from paragen.tasks.servers.launching import without_credentials
from paragen_core.outages import OutageError

if TYPE_CHECKING:
    from ray.job_submission import JobSubmissionClient

_DRIVER = "paragen.tasks.compute.remote.driver"
_DRIVER_VARIABLES = {
    # The folder that the driver starts in may hold modules with the names of ours.
    "PYTHONSAFEPATH": "1",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}
_REQUEST_SECONDS = 60
_OUTAGE_SECONDS = 600


@contextmanager
def as_node(address: str, order_id: str, code: list[str], order: dict[str, str]) -> Iterator[Look]:
    head = urlsplit(f"//{address}")
    remedy = f"From a machine that is no node, use http://{head.hostname}:8265"
    # Ray itself would go on trying for minutes.
    with _reaching(address):
        socket.create_connection((head.hostname, head.port or 0), timeout=10).close()
    if not any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"])):
        raise OutageError(f"This machine is no node of a Ray cluster. {remedy}")
    env = os.environ | _DRIVER_VARIABLES | order | {"RAY_ADDRESS": address}
    command = [sys.executable, "-m", _DRIVER, *code]
    with (
        tempfile.NamedTemporaryFile(prefix=f"paragen-{order_id}-") as output,
        tethered(command, env=env, stdout=output, stderr=subprocess.STDOUT) as driver,
    ):

        def look() -> tuple[bool | None, str]:
            succeeded, text = looking_at(driver, Path(output.name))()
            # Not left to the driver, since Ray may abort a process that cannot reach its node.
            if succeeded is False and JOINED not in text:
                raise OutageError(
                    f"This machine cannot join the cluster at {address} ({' '.join(text.split())[:400]}). "
                    + remedy
                )
            return succeeded, text

        yield look


@contextmanager
def through_ray_jobs(address: str, order_id: str, code: list[str], order: dict[str, str]) -> Iterator[Look]:
    prefix = f"paragen-{order_id}-"
    name = prefix + uuid.uuid4().hex[:6]
    patiently = Retrying(
        retry=retry_if_exception_type((OSError, RuntimeError)),
        stop=stop_after_delay(_OUTAGE_SECONDS),
        wait=wait_fixed(2),
        reraise=True,
    )

    def look() -> tuple[bool | None, str]:
        time.sleep(1)
        with _reaching(address):
            job = patiently(_in_time, client.get_job_info, name)
            output = patiently(_in_time, client.get_job_logs, name)
        if job.status == "STOPPED":
            raise OutageError(f"The Ray job {name} was stopped on the cluster. Run again to resume.")
        succeeded = job.status == "SUCCEEDED" if job.status.is_terminal() else None
        # A job that could not start has a message, and no log.
        return succeeded, output or job.message or ""

    with _reaching(address):
        client = _client(address)
        # A command that was killed or lost its link has left its job running, in this order's folder.
        for job in _in_time(client.list_jobs):
            if (job.submission_id or "").startswith(prefix) and not job.status.is_terminal():
                _in_time(client.stop_job, str(job.submission_id))
    try:
        with _reaching(address):
            runtime = {"py_modules": code, "env_vars": _DRIVER_VARIABLES | order}
            _in_time(
                client.submit_job, entrypoint=f"python -m {_DRIVER}", submission_id=name, runtime_env=runtime
            )
        yield look
    finally:
        with suppress(OutageError), _reaching(address):
            _in_time(client.stop_job, name)


def _client(address: str) -> "JobSubmissionClient":
    from ray.job_submission import JobSubmissionClient

    for name in ("ray.dashboard.modules.dashboard_sdk", "ray._common.runtime_env_package"):
        logging.getLogger(name).setLevel(logging.ERROR)
    logging.getLogger("ray").setLevel(logging.ERROR)
    # Ray lets these variables override the address that it is given.
    with variables({"RAY_ADDRESS": address, "RAY_API_SERVER_ADDRESS": address}):
        return _in_time(JobSubmissionClient, address)


def _in_time[**P, T](request: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Ray's client sets no time limit, so a cut link would hang the command."""
    with multiprocessing.pool.ThreadPool(1) as thread:  # unlike an executor's, it can be left behind
        try:
            return thread.apply_async(request, arguments, options).get(_REQUEST_SECONDS)
        except multiprocessing.TimeoutError:
            raise TimeoutError(f"no answer in {_REQUEST_SECONDS} seconds") from None


@contextmanager
def _reaching(address: str) -> Iterator[None]:
    from ray.exceptions import AuthenticationError

    shown = without_credentials(address)
    try:
        yield
    except AuthenticationError:
        raise OutageError(
            f"The cluster at {shown} needs its token. Set RAY_AUTH_TOKEN to the head's."
        ) from None
    except (OSError, RuntimeError) as error:
        raise OutageError(
            f"The cluster at {shown} cannot be used ({without_credentials(str(error))[:300]}). "
            "Check --cluster, and that Ray is running there."
        ) from None
