"""Running a function on Ray Train's workers. The only module of the core that imports Ray."""

import os
import socket
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2._internal.exceptions import (
    RayTrainError,
    WorkerGroupStartupFailedError,
    WorkerGroupStartupTimeoutError,
)
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from paragen_core.errors import UserError
from paragen_core.outages import OutageError

if TYPE_CHECKING:
    from torch._C._distributed_c10d import Store

    from paragen_core.training.team import Team

_RESTARTS = 3
_REPLACEMENT_MINUTES = 15


class _SharedGpus(Backend):
    share_cuda_visible_devices = True


class _OwnRendezvous(BackendConfig):
    """Ray's torch backend opens a port on every interface."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedGpus


@dataclass(frozen=True)
class Share:
    """What each worker gets."""

    threads: int
    gpu: bool


def share_out(workers: int, threads: int) -> Share:
    """A GPU where the cluster has any, and as much of an equal part of `threads` as the nodes can give."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    gpu = any(node.get("GPU") for node in nodes)

    def places(cpus: int) -> int:
        return int(sum(min(n.get("CPU", 0) // cpus, n.get("GPU", 0) if gpu else workers) for n in nodes))

    if places(1) < workers:
        raise OutageError(
            f"{workers} workers need a {'GPU' if gpu else 'CPU'} each, and there are {places(1)}. "
            "Lower --workers."
        )
    return Share(
        max(cpus for cpus in range(1, max(1, threads // workers) + 1) if places(cpus) >= workers), gpu
    )


def run_on_workers(
    job: Callable[["Team"], None],
    workers: int,
    threads: int,
    say: Callable[[str], None] = lambda _: None,
    across_nodes: bool = False,
    check_replacements: Callable[[], None] = lambda: None,
) -> None:
    """Starts `job` anew when a worker is lost, so it must resume from its own checkpoints."""
    share, restarts = share_out(workers, threads), 0
    while True:
        try:
            return _attempt(job, workers, share, across_nodes)
        except ray.train.TrainingFailedError as error:
            failures = _failures(error)
            if mistake := next((failure for failure in failures if isinstance(failure, UserError)), None):
                raise mistake from None
            # A lost worker makes its peers fail too, often before Ray notices, so any failure may be a loss.
            lost = any(isinstance(failure, RayTrainError) for failure in failures)
            if isinstance(failures[0], WorkerGroupStartupTimeoutError):
                say("the cluster is busy; waiting for room")
            elif (restarts := restarts + 1) <= _RESTARTS:
                cause = "was lost" if lost else f"failed ({str(failures[0]).strip()[:200]})"
                say(f"a worker {cause}; restart {restarts} of {_RESTARTS}")
            elif lost:
                raise OutageError(
                    f"Workers were lost {restarts} times. They may lack memory. Run again to resume."
                ) from None
            else:
                raise
        share = _share_once_replaced(workers, threads, say)
        check_replacements()


def _failures(error: ray.train.TrainingFailedError) -> list[Exception]:
    if isinstance(error, ray.train.ControllerError):
        if not isinstance(
            error.controller_failure, WorkerGroupStartupFailedError | WorkerGroupStartupTimeoutError
        ):
            raise error
        return [error.controller_failure]
    return list(getattr(error, "worker_failures", {}).values()) or [error]


def _share_once_replaced(workers: int, threads: int, say: Callable[[str], None]) -> Share:
    for second in range(_REPLACEMENT_MINUTES * 60):
        try:
            return share_out(workers, threads)
        except OutageError:
            if not second:
                say(f"waiting up to {_REPLACEMENT_MINUTES} minutes for a node to replace the lost one")
            time.sleep(1)
    raise OutageError("No node replaced the lost one. Add one or lower --workers, and run again to resume.")


def _attempt(job: Callable[["Team"], None], workers: int, share: Share, across_nodes: bool) -> None:
    # Ray answers a run name that it has seen with the old result, so it starts with empty storage.
    with tempfile.TemporaryDirectory(prefix="paragen-train-") as storage:
        meeting_file = None if across_nodes else Path(storage, "rendezvous")
        DataParallelTrainer(
            lambda: _work(job, share, meeting_file),
            backend_config=_OwnRendezvous(),
            scaling_config=ScalingConfig(
                num_workers=workers, use_gpu=share.gpu, resources_per_worker={"CPU": share.threads}
            ),
            run_config=RunConfig(  # type: ignore[arg-type]  # Ray annotates its older class
                name="train", storage_path=storage, failure_config=FailureConfig(controller_failure_limit=0)
            ),
        ).fit()


def _work(job: Callable[["Team"], None], share: Share, meeting_file: Path | None) -> None:
    import torch
    from torch.distributed import FileStore  # type: ignore[attr-defined]

    from paragen_core.training.team import Team

    context = ray.train.get_context()
    device = torch.device("cpu")
    if share.gpu:
        from ray.train.torch import get_device

        torch.cuda.set_device(device := get_device())
    torch.set_num_threads(share.threads)
    team = Team(device, context.get_world_rank(), context.get_world_size())
    if team.size > 1:
        store = FileStore(str(meeting_file), team.size) if meeting_file else _meet_at_leader(team)
        backend = "nccl" if share.gpu else "gloo"
        torch.distributed.init_process_group(backend, store=store, rank=team.rank, world_size=team.size)
    job(team)
    if team.size > 1:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


def _meet_at_leader(team: "Team") -> "Store":
    """Listens on the address that Ray knows the node by, and on no other."""
    import psutil
    from torch.distributed import TCPStore  # type: ignore[attr-defined]

    own = ray.util.get_node_ip_address()
    # Gloo would take the address of the host's name, which is often loopback.
    for interface, addresses in psutil.net_if_addrs().items():
        if own in (entry.address for entry in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    if not team.leads:
        host, port = broadcast_from_rank_zero(None)
        return TCPStore(host, port, team.size)
    listener = socket.create_server((own, 0), family=socket.AF_INET6 if ":" in own else socket.AF_INET)
    host, port = broadcast_from_rank_zero((own, listener.getsockname()[1]))
    return TCPStore(host, port, team.size, is_master=True, master_listen_fd=listener.detach())
