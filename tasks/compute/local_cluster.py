"""A Ray cluster on this machine, for the length of one training."""

import logging
import secrets
import signal
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import psutil

from paragen.tasks.project.programs import variables
from paragen.tasks.project.tether import end_processes

_RAY_VARIABLES = {
    # Keeps every listener on loopback, and stops Ray asking a public address for its own.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "GLOO_SOCKET_IFNAME": "lo0" if psutil.MACOS else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "RAY_AUTH_MODE": "token",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_STATE_TRACKING": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_OBJECT_STORE_BYTES = 100 * 2**20


def import_for_local_cluster(module: str) -> None:
    with variables(_RAY_VARIABLES):
        import_module(module)


@contextmanager
def local_cluster() -> Iterator[None]:
    """Import Ray inside, since it reads its variables when it is imported."""
    others = set(psutil.Process().children(recursive=True))
    # Workers need the user's own home, which holds the pretrained models.
    for_workers = {"env_vars": {"HOME": str(Path.home())}}
    interrupt = signal.getsignal(signal.SIGINT)
    # Under /tmp, because Ray's socket paths must stay short.
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Unless this file is in its home folder, Ray probes the cloud providers' metadata addresses.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        with variables({**_RAY_VARIABLES, "RAY_AUTH_TOKEN": secrets.token_hex(32)}):
            import ray

            try:
                # The private home would hide packages that were installed for the user alone.
                with variables({"HOME": home, "PYTHONUSERBASE": site.getuserbase()}):
                    ray.init(
                        address="local",
                        include_dashboard=False,
                        object_store_memory=_OBJECT_STORE_BYTES,
                        log_to_driver=False,
                        logging_level=logging.ERROR,
                        runtime_env=for_workers,
                        _temp_dir=home,
                    )
                yield
            finally:
                started = set(psutil.Process().children(recursive=True)) - others
                ray.shutdown()
                end_processes(started, patience_seconds=0.5)
                signal.signal(signal.SIGINT, interrupt)
