"""Giving the cluster an order, and waiting for it to be carried out."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import paragen
import paragen_core
from paragen.tasks.compute.remote.node_checks import PROBE, versions
from paragen.tasks.compute.remote.order import ORDER_VARIABLE, Order
from paragen.tasks.compute.remote.storage import Storage, s3_endpoint
from paragen.tasks.compute.remote.submission import as_node, through_ray_jobs
from paragen.tasks.project import news, requirements
from paragen.tasks.project.settings import Settings
from paragen_core.errors import StageError
from paragen_core.outages import OutageError
from paragen_core.progress import log
from paragen_core.training.reporting import Tell

_LOG_LINES_SHOWN = 60


def new_order(settings: Settings) -> Order:
    """An order to check the cluster, from which the others are made."""
    assert settings.storage
    return Order(
        "check",
        uuid.uuid4().hex,
        settings.storage,
        s3_endpoint(),
        versions(requirements.of_nodes(Path(__file__).parent.glob("*.py"))),
        settings.workers,
        settings.threads,
    )


@contextmanager
def temporary(order: Order) -> Iterator[Order]:
    """For an order that leaves nothing to resume from."""
    try:
        yield order
    finally:
        with suppress(OutageError):
            Storage.of_job(order).delete_folder()


def carry_out(
    address: str,
    order: Order,
    hear: Tell = lambda _, note: log.info(f"  {note}"),
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """Calls `meanwhile` about once a second. The job is stopped if this is interrupted."""
    (Storage.of_job(order) / PROBE).write(b"written by the machine that gives the order")
    submit = through_ray_jobs if "://" in address else as_node
    variables = {ORDER_VARIABLE: json.dumps(asdict(order))}
    with _copy_of_code() as code, submit(address, order.id, code, variables) as look:
        succeeded, output = news.follow(look, hear, meanwhile)
    if not succeeded:
        log.info("\n".join(output.splitlines()[-_LOG_LINES_SHOWN:]))
        raise StageError("The job on the cluster failed. The end of its log is above.")


@contextmanager
def _copy_of_code() -> Iterator[list[str]]:
    """A copy, because an editable install is made of links, and lies beside files that must not travel."""
    with tempfile.TemporaryDirectory(prefix="paragen-code-") as folder:
        yield [
            shutil.copytree(
                package.__path__[0],
                str(Path(folder, package.__name__)),
                ignore=shutil.ignore_patterns("__pycache__", ".*"),
            )
            for package in (paragen, paragen_core)
        ]
