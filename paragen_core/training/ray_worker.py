"""The entry point of a Ray Train worker. The only module of the core that imports Ray."""

import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import psutil
import ray.train
import torch
from ray.train.collective import broadcast_from_rank_zero
from torch import distributed
from torch.distributed import FileStore, Store, TCPStore  # type: ignore[attr-defined]

from paragen_core.devices import use_gpu
from paragen_core.training.team import Team

# Peers wait while the leader scores or uploads, and NCCL alone would give it ten minutes.
# A lost peer needs no time limit: Ray notices it.
_PATIENCE = timedelta(hours=6)


@contextmanager
def joining_team(threads: int, gpu: bool, meeting_folder: Path | None) -> Iterator[Team]:
    """Workers on one machine meet in a folder, and so open no port beyond loopback."""
    context = ray.train.get_context()
    device = torch.device("cpu")
    if gpu:
        from ray.train.torch import get_device

        torch.cuda.set_device(device := use_gpu(get_device()))
    torch.set_num_threads(threads)
    team = Team(device, context.get_world_rank(), context.get_world_size())
    if team.size > 1:
        distributed.init_process_group(
            "nccl" if gpu else "gloo",
            store=_meet_in(meeting_folder, team) if meeting_folder else _meet_at_leader(team),
            rank=team.rank,
            world_size=team.size,
            timeout=_PATIENCE,
            device_id=device if gpu else None,
        )
    yield team
    if team.size > 1:
        distributed.barrier()
        distributed.destroy_process_group()


def _meet_in(folder: Path, team: Team) -> Store:
    """In a new file each time, since that of a restarted team holds the addresses of the dead."""
    return FileStore(str(folder / broadcast_from_rank_zero(uuid.uuid4().hex)), team.size)


def _meet_at_leader(team: Team) -> Store:
    """Listens on the address that Ray knows the node by, and on no other."""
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
