"""Asking an autoscaler for nodes. Ray does not say whether a cluster has one, or what it could start."""

import json
import time
from collections.abc import Callable

import ray
from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.experimental.internal_kv import _internal_kv_get

from paragen.tasks.compute.nodes import GLANCE_SECONDS, NEW_NODE_MINUTES, Crew, nodes_having
from paragen_core.outages import OutageError

# An autoscaler looks at requests every five seconds.
_ANSWER_SECONDS = 20


def bring_up(workers: int, threads: int, say: Callable[[str], None]) -> None:
    """Where too few nodes are up. Without any, GPUs are asked for first. It may be that none come."""
    has_gpus, has_cpus = nodes_having("GPU"), nodes_having("CPU")
    if Crew(workers, threads, bool(has_gpus)).has_places:
        return
    say("too few nodes are up; asking the cluster for more")
    on_gpus = [{"CPU": 1, "GPU": 1}] if has_gpus or not has_cpus else []
    on_cpus = [] if has_gpus else [{"CPU": cpus} for cpus in dict.fromkeys([max(1, threads // workers), 1])]
    for bundle in on_gpus + on_cpus:
        if _is_granted(bundle, workers, say):
            return


def _is_granted(bundle: dict[str, int], workers: int, say: Callable[[str], None]) -> bool:
    request = ray.util.placement_group([{name: float(count) for name, count in bundle.items()}] * workers)
    asked_at = answered_at = time.monotonic()
    try:
        while not request.wait(GLANCE_SECONDS):
            # Another job may have taken the new nodes. Then this one waits for room, as on any cluster.
            if Crew(workers, 1, "GPU" in bundle).has_places:
                break
            if time.monotonic() - asked_at > NEW_NODE_MINUTES * 60:
                raise OutageError(
                    f"The cluster's new nodes were not up within {NEW_NODE_MINUTES} minutes. "
                    "See why with `ray status` on the head, or lower --workers."
                )
            if _is_launching():
                if answered_at == asked_at:
                    say(f"nodes are starting; waiting up to {NEW_NODE_MINUTES} minutes")
                answered_at = time.monotonic()
            elif time.monotonic() - answered_at > _ANSWER_SECONDS:
                return False
        return True
    finally:
        ray.util.remove_placement_group(request)


def _is_launching() -> bool:
    """What `ray status` shows as pending. Each of Ray's two autoscalers keeps it in its own place."""
    if is_autoscaler_v2():
        status = get_cluster_status(str(ray.get_runtime_context().gcs_address))
        return bool(status.pending_launches or status.pending_nodes)
    report = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}").get("autoscaler_report", {})
    return bool(report.get("pending_launches") or report.get("pending_nodes"))
