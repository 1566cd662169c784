"""What a node must have before it is given work."""

import platform
from collections.abc import Iterable
from importlib import metadata

from paragen.tasks.compute.remote.order import Order
from paragen_core.errors import UserError

PROBE = "probe"
# These decide the numbers, or how the job is run. Any release of the others will do.
_MUST_MATCH = ("python", "ray", "torch", "torchvision", "timm", "transformers", "peft")


def versions(packages: Iterable[str]) -> dict[str, str | None]:
    return {name: _version(name) for name in ("python", *packages)}


def _version(name: str) -> str | None:
    try:
        return platform.python_version() if name == "python" else metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def mismatches(wanted: dict[str, str | None], found: dict[str, str | None]) -> list[str]:
    """Versions match if their first two numbers do."""
    problems = []
    for name, own in wanted.items():
        if own and not found[name]:
            problems.append(f"no {name}")
        elif own and name in _MUST_MATCH and str(found[name]).split(".")[:2] != own.split(".")[:2]:
            problems.append(f"{name} {found[name]} where this machine has {own}")
    return problems


def problem_of_this_node(order: Order) -> str | None:
    if problems := mismatches(order.versions, versions(order.versions)):
        return f"it has {', and '.join(problems)}. Install the same versions on both."
    from paragen.tasks.compute.remote.storage import Storage
    from paragen_core.evaluation.java import java_command

    try:
        java_command()
        probe = Storage.of_job(order) / PROBE
        if probe.read() is None:
            return (
                f"it does not see what this machine wrote to {order.storage}. "
                "Set storage to a folder that every node mounts at that path, or to s3://BUCKET/PREFIX."
            )
        probe.write(b"written by a node")
    except UserError as error:
        return str(error)
    return None
