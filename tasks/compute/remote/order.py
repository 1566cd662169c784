"""What a job on the cluster is asked to do, and how it answers.

Like the driver and the node checks, this imports only the standard library and runs on an older
Python, so that a cluster with the wrong packages can still say so.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

ORDER_VARIABLE = "PARAGEN_ORDER"
Answer = Literal["note", "mistake", "outage"]
JOINED = "paragen has joined the cluster"
_ANSWER_PREFIX = "paragen says "


@dataclass(frozen=True)
class Order:
    kind: Literal["check", "extract", "train"]
    id: str
    """Names the job's folder in the storage."""
    storage: str
    s3_endpoint: str | None
    versions: dict[str, str | None]
    """Those of the machine that gives the order."""
    workers: int
    threads: int
    details: dict[str, Any] = field(default_factory=dict)


def answer(kind: Answer, text: str) -> None:
    """Through the job's log, which arrives even when the storage is what is broken."""
    print(_ANSWER_PREFIX + json.dumps([kind, text]), flush=True)


def answers(log: str) -> list[tuple[Answer, str]]:
    whole_lines = log.split("\n")[:-1]
    found = [line.partition(_ANSWER_PREFIX)[2] for line in whole_lines if _ANSWER_PREFIX in line]
    return [(kind, text) for kind, text in map(json.loads, found)]
