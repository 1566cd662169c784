"""What the nodes of the cluster that this process has joined can give."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from paragen.tasks.compute.gpus import count_here
from paragen_core.errors import some_of
from paragen_core.outages import OutageError

NEW_NODE_MINUTES = 15
GLANCE_SECONDS = 5


def nodes_having(resource: str) -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get(resource)]


def ask_nodes[T](question: Callable[[], T], having: str) -> list[tuple[str, T]]:
    """The address and the answer of each node that has the resource."""
    # A process for each question, so that none stays behind with a GPU's memory.
    task = ray.remote(num_cpus=0, max_calls=1)(lambda: question())
    asked = [
        (
            node["NodeManagerAddress"],
            task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False)).remote(),
        )
        for node in nodes_having(having)
    ]
    answers = []
    for address, reply in asked:
        try:
            answers.append((address, ray.get(reply)))
        except RayError as error:
            # Any other error says that the node has just been lost, and then it gets no work.
            if isinstance(error, RayTaskError):
                raise
    return answers


def has_gpus(say: Callable[[str], None]) -> bool:
    counts = ask_nodes(count_here, having="GPU")
    unusable = [address for address, count in counts if not count]
    if unusable and len(unusable) < len(counts):
        raise OutageError(
            f"torch cannot use the GPU that Ray lists on {some_of(unusable)}. "
            "Install a torch that suits the card and its driver, or start Ray there with --num-gpus=0."
        )
    if unusable:
        say("Ray lists a GPU that torch cannot use, so the CPU is used")
    return bool(counts) and not unusable


@dataclass(frozen=True)
class Crew:
    """The workers that one training asks for."""

    workers: int
    threads: int
    """Of all workers together."""
    gpu: bool

    @property
    def has_places(self) -> bool:
        """On the nodes that are up, whether or not they are busy."""
        return self._places(1) >= self.workers

    def threads_each(self) -> int:
        """As much of an equal part as the nodes can give. Raises where they cannot hold the workers."""
        if (places := self._places(1)) < self.workers:
            raise OutageError(
                f"{self.workers} workers need a {'GPU' if self.gpu else 'CPU'} each, and there are {places}. "
                "Lower --workers."
            )
        parts = range(1, max(1, self.threads // self.workers) + 1)
        return max(cpus for cpus in parts if self._places(cpus) >= self.workers)

    def wait_for_room(self, say: Callable[[str], None]) -> bool:
        """Says whether there was none at first. Other jobs may take any time, but a lost node may not."""
        said, whole_at = None, time.monotonic()
        while not self._finds_room():
            if self.has_places:
                reason, whole_at = "the cluster is busy; waiting for room", time.monotonic()
            elif time.monotonic() - whole_at < NEW_NODE_MINUTES * 60:
                reason = f"waiting up to {NEW_NODE_MINUTES} minutes for a node to replace the lost one"
            else:
                raise OutageError(
                    "No node replaced the lost one. Add one or lower --workers, and run again to resume."
                )
            if reason != said:
                say(said := reason)
        return said is not None

    def _finds_room(self) -> bool:
        """An autoscaler sees the request too."""
        cpus = self.threads_each() if self.has_places else 1
        request = ray.util.placement_group([{"CPU": cpus, "GPU": int(self.gpu)}] * self.workers)
        try:
            return bool(request.wait(GLANCE_SECONDS))
        finally:
            ray.util.remove_placement_group(request)

    def _places(self, cpus: int) -> int:
        nodes = [node["Resources"] for node in nodes_having("CPU")]
        return int(
            sum(min(n.get("CPU", 0) // cpus, n.get("GPU", 0) if self.gpu else self.workers) for n in nodes)
        )
