"""A process that imports the stages' libraries once, and forks itself for each stage.

DVC still calls `paragen stage NAME`. That hands the host its folder, environment and output streams, and
ends as the fork does. So each stage has a process of its own, but pays for no imports.
"""

import contextvars
import json
import multiprocessing
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import paragen_core
from paragen.tasks.project.tether import tethered

_ADDRESS = "PARAGEN_STAGE_HOST"
_HOST = [sys.executable, "-P", "-m", "paragen.cli.staging"]
_STREAMS = [1, 2]
# torch reads these when it is imported, or first asked about GPUs.
_READ_ONCE = ("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES")


def _settled(env: Mapping[str, str]) -> list[object]:
    """What a host keeps from its start. With edited code, it would store old results under the new digest."""
    sources = Path(paragen_core.__file__).parent.rglob("[!.]*.py")
    return [*map(env.get, _READ_ONCE), {file: file.stat().st_mtime_ns for file in sources}]


class _Host(ExitStack):
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        super().__init__()
        self.settled = _settled(env)
        # Only its owner can enter the folder. It is under /tmp, because a socket's path must stay short.
        private = self.enter_context(tempfile.TemporaryDirectory(prefix="paragen-", dir="/tmp"))
        self.address = f"{private}/host"
        # The host inherits the socket, so that a stage can call before it is ready, and fails if it has died.
        with socket.create_server(self.address, family=socket.AF_UNIX) as listener:
            self.enter_context(tethered(_HOST, cwd=folder, env=env, stdout=listener))


_kept = contextvars.ContextVar[dict[Path, _Host]]("kept")


@contextmanager
def keeping_hosts() -> Iterator[None]:
    """Lets each workspace's host last from one `dvc repro` to the next."""
    hosts = _kept.get({})
    token = _kept.set(hosts)
    try:
        yield
    finally:
        _kept.reset(token)
        while hosts and _kept.get(None) is None:
            hosts.popitem()[1].close()


@contextmanager
def hosted(root: Path, home: Path, env: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """`env`, with a host for the stages of `root`. An error ends the host, and all that its stage started."""
    if sys.platform != "linux":  # macOS's own libraries do not survive a fork
        yield dict(env)
        return
    with keeping_hosts():
        host = _kept.get().pop(root, None)
        if host and host.settled != _settled(env):
            host.close()
            host = None
        with ExitStack() as on_error:
            host = on_error.enter_context(host or _Host(home, env))
            yield {**env, _ADDRESS: host.address}
            on_error.pop_all()
        _kept.get()[root] = host


def ask_host(stage: str) -> int | None:
    """The exit status of the stage. None where there is no host, as under plain DVC."""
    if not (address := os.environ.pop(_ADDRESS, None)):
        return None
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(address)
        socket.send_fds(host, [b"\n"], _STREAMS)
        host.sendall(json.dumps([stage, str(Path.cwd()), dict(os.environ)]).encode())
        host.shutdown(socket.SHUT_WR)
        return int(host.recv(8) or 1)


def serve(load: Callable[[str], None], run: Callable[[str], None]) -> None:
    """One stage at a time. `load` imports what it needs, and must start no thread and touch no GPU."""
    listener, own_errors = socket.socket(fileno=os.dup(1)), os.dup(2)
    while True:
        with listener.accept()[0] as caller, caller.makefile("rb") as request:
            for theirs, own in zip(socket.recv_fds(caller, 1, len(_STREAMS))[1], _STREAMS, strict=True):
                os.dup2(theirs, own)
                os.close(theirs)
            stage, folder, env = json.load(request)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(env)
            load(stage)
            fork = multiprocessing.get_context("fork").Process(target=run, args=[stage])
            fork.start()
            fork.join()
            for stream in _STREAMS:  # whoever reads the caller's output waits until it is closed
                os.dup2(own_errors, stream)
            caller.sendall(str(fork.exitcode).encode())
