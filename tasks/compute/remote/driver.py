"""The program that runs on the cluster: python -m paragen.tasks.compute.remote.driver [CODE_FOLDER]..."""

import json
import logging
import os
import sys
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from paragen.tasks.compute.autoscaling import bring_up
from paragen.tasks.compute.nodes import Crew, ask_nodes, has_gpus
from paragen.tasks.compute.remote.node_checks import problem_of_this_node
from paragen.tasks.compute.remote.order import JOINED, ORDER_VARIABLE, Order
from paragen.tasks.project import news
from paragen_core.errors import UserError
from paragen_core.outages import OutageError


def _tell(kind: str, value: object) -> None:
    """Through the job's log, which arrives even when the storage is what is broken."""
    print(news.line(kind, value), end="", flush=True)


def _refuse(address: str, problem: str | None) -> None:
    if problem:
        raise OutageError(f"The node {address} cannot be used: {problem}")


def _check_nodes(order: Order, having: str) -> None:
    for address, problem in ask_nodes(partial(problem_of_this_node, order), having):
        _refuse(address, problem)


def _results_of(tasks: list[Any]) -> None:
    """Ray runs the task of a lost node again on another."""
    try:
        ray.get(tasks)
    except RayTaskError as error:
        if isinstance(error.cause, UserError):
            raise error.cause from None
        raise


def _extract(order: Order, crew: Crew) -> None:
    from paragen.tasks.compute.remote.extraction_worker import extract_part

    task = ray.remote(extract_part).options(num_cpus=1, num_gpus=int(crew.gpu))
    _results_of([task.remote(order, part) for part in range(order.details["parts"])])


def _generate(order: Order, crew: Crew) -> None:
    from paragen.tasks.compute.remote.writing_worker import generate_on_node

    task = ray.remote(generate_on_node).options(num_cpus=crew.threads_each(), num_gpus=int(crew.gpu))
    _results_of([task.remote(order)])


def _describe(order: Order, crew: Crew) -> None:
    from ray import data

    from paragen.tasks.compute.remote.writing_worker import DescribingParts

    parts = order.details["parts"]
    data.DataContext.get_current().enable_progress_bars = False
    data.from_items([{"id": number} for number in range(parts)], override_num_blocks=parts).map_batches(
        DescribingParts,
        fn_constructor_args=[order],
        batch_size=1,
        compute=data.ActorPoolStrategy(size=min(parts, crew.workers), max_tasks_in_flight_per_actor=1),
        num_cpus=crew.threads_each(),
        num_gpus=int(crew.gpu),
    ).materialize()


def _train(order: Order, crew: Crew) -> None:
    from paragen.tasks.compute.remote.training_worker import train_on_node
    from paragen.tasks.compute.workers import run_on_workers

    run_on_workers(
        partial(train_on_node, order),
        crew,
        _tell,
        across_nodes=True,
        # A worker may be on a node that has joined since.
        check_node=lambda: _refuse(ray.util.get_node_ip_address(), problem_of_this_node(order)),
    )


def _carry_out(order: Order) -> None:
    bring_up(order.workers, order.threads, partial(_tell, "note"))
    _check_nodes(order, having="GPU")
    crew = Crew(order.workers, order.threads, has_gpus(partial(_tell, "note")))
    if not crew.gpu:
        _check_nodes(order, having="CPU")
    crew.threads_each()  # refuses more workers than the nodes hold
    if order.kind != "check":
        {"extract": _extract, "train": _train, "generate": _generate, "describe": _describe}[order.kind](
            order, crew
        )


def main(code_folders: list[str]) -> int:
    """Ray Jobs has shipped the code already. A driver that paragen starts itself is told where it lies."""
    try:
        code = {"py_modules": code_folders} if code_folders else None
        ray.init("auto", runtime_env=code, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        print(error)
        return 1
    print(JOINED, flush=True)
    try:
        _carry_out(Order(**json.loads(os.environ[ORDER_VARIABLE])))
    except UserError as error:
        _tell(news.kind_of(error), str(error))
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
