"""Ray's handling of failures, on jobs that train nothing."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
# In a process of its own, since Ray reads its variables when it is imported.
SCRIPT = """
import json, os, sys, time
from pathlib import Path
from paragen.tasks.compute.local_cluster import local_cluster
from paragen_core.errors import UserError

def hear(kind, note):
    print(json.dumps(note), flush=True)
    if "busy" in note:
        ray.util.remove_placement_group(rival)

def job(team, tell, died=Path(sys.argv[1], "died")):
    ranks = team.join([team.rank])
    if team.leads and not died.exists():
        died.touch()
        os._exit(1)
    if team.leads:
        tell("note", f"{ranks} on {team.device} in {Path.home()}")
        raise UserError("a mistake")
    time.sleep(3600)

with local_cluster():
    import ray
    from paragen.tasks.compute.nodes import Crew, has_gpus
    from paragen.tasks.compute.workers import run_on_workers

    crew = Crew(2, 2, has_gpus(lambda note: hear("note", note)))
    rival = ray.util.placement_group([{"CPU": 1}])
    rival.wait(600)
    try:
        run_on_workers(job, crew, hear)
    except UserError as error:
        hear("note", repr(error))
"""


def test_a_useless_gpu_a_busy_cluster_and_a_loss_are_got_over_and_a_mistake_is_not_repeated(tmp_path):
    env = os.environ | {
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "GPU": 2}',
        "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "5",
        # Cards that Ray counts, and that no machine has.
        "CUDA_VISIBLE_DEVICES": "98,99",
    }
    command = [sys.executable, "-P", "-c", SCRIPT, tmp_path]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stderr
    told = [json.loads(line) for line in result.stdout.splitlines() if line.startswith('"')]
    # The peer's broken link may be noticed before the death that broke it.
    assert told.pop(2).endswith("; restart 1 of 3")
    assert told == [
        "Ray lists a GPU that torch cannot use, so the CPU is used",
        "the cluster is busy; waiting for room",
        f"[0, 1] on cpu in {Path.home()}",
        "UserError('a mistake')",
    ]
