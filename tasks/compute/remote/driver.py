"""The program that runs on the cluster: python -m paragen.tasks.compute.remote.driver [CODE_FOLDER]..."""

import json
import logging
import os
import sys
from functools import partial

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from paragen.tasks.compute.remote.node_checks import problem_of_this_node
from paragen.tasks.compute.remote.order import JOINED, ORDER_VARIABLE, Order, answer
from paragen_core.errors import UserError
from paragen_core.outages import OutageError


def _check_nodes(order: Order) -> None:
    kind = "GPU" if ray.cluster_resources().get("GPU") else "CPU"
    check = ray.remote(problem_of_this_node)
    asked = [
        (
            node["NodeManagerAddress"],
            check.options(
                num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            ).remote(order),
        )
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get(kind)
    ]
    for address, reply in asked:
        try:
            if problem := ray.get(reply):
                raise OutageError(f"The node {address} cannot be used: {problem}")
        except RayError as error:
            # Any other error says that the node has just been lost, and then it gets no work.
            if isinstance(error, RayTaskError):
                raise


def _extract(order: Order, gpu: bool) -> None:
    from paragen.tasks.compute.remote.extraction_worker import extract_part

    # Ray runs the part of a lost node again on another.
    task = ray.remote(extract_part).options(num_cpus=1, num_gpus=int(gpu))
    try:
        ray.get([task.remote(order, part) for part in range(order.details["parts"])])
    except RayTaskError as error:
        if isinstance(error.cause, UserError):
            raise error.cause from None
        raise


def _carry_out(order: Order) -> None:
    _check_nodes(order)
    from paragen_core.training.ray_worker import run_on_workers, share_out

    share = share_out(order.workers, order.threads)
    if order.kind == "extract":
        _extract(order, share.gpu)
    elif order.kind == "train":
        from paragen.tasks.compute.remote.training_worker import train_on_node

        run_on_workers(
            partial(train_on_node, order),
            order.workers,
            order.threads,
            say=partial(answer, "note"),
            across_nodes=True,
            check_replacements=partial(_check_nodes, order),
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
        answer("outage" if isinstance(error, OutageError) else "mistake", str(error))
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
