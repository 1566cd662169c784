"""Running a job on Ray Train's workers, which Ray starts again when one fails."""

import contextvars
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray.train
from ray.exceptions import RayError
from ray.train.backend import Backend, BackendConfig
from ray.train.v2._internal.callbacks.datasets import DatasetsCallback
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2.api.callback import UserCallback
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from paragen.tasks.compute.nodes import Crew
from paragen_core.errors import UserError
from paragen_core.outages import OutageError
from paragen_core.training.reporting import Tell

if TYPE_CHECKING:
    from paragen_core.training.team import Team

Job = Callable[["Team", Tell], None]
_RESTARTS = 3


class _SharedGpus(Backend):
    share_cuda_visible_devices = True


class _OwnRendezvous(BackendConfig):
    """Ray's torch backend opens a port on every interface."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedGpus


class _LocalTrainer(DataParallelTrainer):
    def _create_default_callbacks(self) -> list[Any]:
        """Each starts a process. No Ray Dataset is used, and the cluster ends with the training."""
        unused = DatasetsCallback, PlacementGroupCleanerCallback
        return [one for one in super()._create_default_callbacks() if not isinstance(one, unused)]


class _JudgingFailures(UserCallback):
    """Runs in Ray's controller, where raising ends the training at once."""

    def __init__(self, tell: Tell) -> None:
        self._tell, self._restarts = tell, 0

    def after_exception(self, run_context: Any, worker_exceptions: dict[int, Exception]) -> None:
        failures = list(worker_exceptions.values())
        if mistake := next((failure for failure in failures if isinstance(failure, UserError)), None):
            raise mistake
        # A lost worker makes its peers fail too, often before Ray notices, so any failure may be a loss.
        lost = any(type(failure).__module__.startswith("ray.") for failure in failures)
        self._restarts += 1
        if self._restarts <= _RESTARTS:
            cause = "was lost" if lost else f"failed ({str(failures[0]).strip()[:200]})"
            self._tell("note", f"a worker {cause}; restart {self._restarts} of {_RESTARTS}")
        elif lost:
            raise OutageError(
                f"Workers were lost {self._restarts} times. They may lack memory. Run again to resume."
            )


def run_on_workers(
    job: Job,
    crew: Crew,
    hear: Tell,
    across_nodes: bool = False,
    check_node: Callable[[], None] = lambda: None,
) -> None:
    """`job` may be started again, and must then resume from its own checkpoints."""
    failed_starts = 0
    with _channel_to(hear) as tell:
        while True:
            try:
                return _fit(job, crew, tell, across_nodes, check_node)
            except ray.train.ControllerError as error:
                if isinstance(error.controller_failure, UserError):
                    raise error.controller_failure from None
                # Ray would wait for room in silence, and as long for a lost node as for a busy one.
                failed_starts += not crew.wait_for_room(lambda note: tell("note", note))
                if failed_starts > _RESTARTS:
                    raise


@contextmanager
def _channel_to(hear: Tell) -> Iterator[Tell]:
    """`ray.train.report` cannot serve: it holds all workers until each has called it, and ends in Ray's
    controller. Scores are made in the leader's background, and are wanted in this process.
    """
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    queue = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})

    def listen() -> None:
        while news := queue.get():
            hear(*news)

    with ThreadPoolExecutor(1) as thread:
        listening = thread.submit(contextvars.copy_context().run, listen)
        try:
            yield lambda kind, value: queue.put((kind, value))
        finally:
            with suppress(RayError):  # what stops a training may have stopped Ray too
                queue.put(None)
    queue.shutdown(force=True)
    listening.result()


def _fit(job: Job, crew: Crew, tell: Tell, across_nodes: bool, check_node: Callable[[], None]) -> None:
    threads = crew.threads_each()

    def work() -> None:
        check_node()
        from paragen_core.training.ray_worker import joining_team

        with joining_team(threads, crew.gpu, None if across_nodes else Path(storage)) as team:
            job(team, tell)

    # Ray answers a run name that it has seen with the old result, so it starts with empty storage.
    with tempfile.TemporaryDirectory(prefix="paragen-train-") as storage:
        (DataParallelTrainer if across_nodes else _LocalTrainer)(
            work,
            backend_config=_OwnRendezvous(),
            scaling_config=ScalingConfig(
                num_workers=crew.workers, use_gpu=crew.gpu, resources_per_worker={"CPU": threads}
            ),
            run_config=RunConfig(  # type: ignore[arg-type]  # Ray annotates its older class
                name="train",
                storage_path=storage,
                failure_config=FailureConfig(max_failures=_RESTARTS, controller_failure_limit=0),
                callbacks=[_JudgingFailures(tell)],
            ),
        ).fit()
