"""What a job on the cluster is asked to do.

Like the driver and the node checks, this imports only the standard library and runs on an older
Python, so that a cluster with the wrong packages can still say so.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

ORDER_VARIABLE = "PARAGEN_ORDER"
JOINED = "paragen has joined the cluster"


@dataclass(frozen=True)
class Order:
    kind: Literal["check", "extract", "train", "generate", "describe"]
    id: str
    """Names the job's folder in the storage."""
    storage: str
    s3_endpoint: str | None
    versions: dict[str, str | None]
    """Those of the machine that gives the order."""
    workers: int
    threads: int
    details: dict[str, Any] = field(default_factory=dict)


def part_file(number: int) -> str:
    """Lists the images of one part of an order."""
    return f"parts/{number}.json"
