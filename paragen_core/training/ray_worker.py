"""Running a function on Ray Train's workers. The only module of the core that imports Ray."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from paragen_core.errors import UserError

if TYPE_CHECKING:
    from paragen_core.training.team import Team


class _SharedGpus(Backend):
    share_cuda_visible_devices = True


class _OwnRendezvous(BackendConfig):
    """Ray's torch backend opens a port on every interface. These workers meet through a file."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedGpus


def _work(job: Callable[["Team"], None], rendezvous: Path, threads: int, use_gpu: bool) -> None:
    import torch

    from paragen_core.training.team import Team

    context = ray.train.get_context()
    device = torch.device("cpu")
    if use_gpu:
        from ray.train.torch import get_device

        torch.cuda.set_device(device := get_device())
    torch.set_num_threads(threads)
    team = Team(device, context.get_world_rank(), context.get_world_size())
    if team.size > 1:
        backend = "nccl" if use_gpu else "gloo"
        torch.distributed.init_process_group(
            backend, rendezvous.as_uri(), rank=team.rank, world_size=team.size
        )
    job(team)
    if team.size > 1:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


def run_on_workers(job: Callable[["Team"], None], workers: int, threads: int) -> None:
    """Gives each worker a GPU where the cluster has any, and an equal share of `threads`."""
    resources = ray.cluster_resources()
    use_gpu = resources.get("GPU", 0) > 0
    kind = "GPU" if use_gpu else "CPU"
    if workers > resources[kind]:
        raise UserError(
            f"{workers} workers need a {kind} each, and there are {resources[kind]:g}. Lower --workers."
        )
    threads = max(1, min(threads, int(resources["CPU"])) // workers)
    # Ray answers a run name that it has seen with the old result, so it starts with empty storage.
    with tempfile.TemporaryDirectory(prefix="paragen-train-") as storage:
        trainer = DataParallelTrainer(
            lambda: _work(job, Path(storage, "rendezvous"), threads, use_gpu),
            backend_config=_OwnRendezvous(),
            scaling_config=ScalingConfig(
                num_workers=workers,
                use_gpu=use_gpu,
                resources_per_worker={"CPU": threads},
            ),
            run_config=RunConfig(  # type: ignore[arg-type]  # Ray annotates its older class
                name="train",
                storage_path=storage,
                failure_config=FailureConfig(controller_failure_limit=1),
            ),
        )
        try:
            trainer.fit()
        except ray.train.WorkerGroupError as error:
            for failure in error.worker_failures.values():
                if isinstance(failure, UserError):
                    raise UserError(str(failure)) from error
            raise
