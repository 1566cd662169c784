"""Ray's own autoscalers, which start nodes on this machine, in a network that has only loopback."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
from hosts import OWN_PROCESSES
from samples import write_table
from stack import QUICK, UserProject, wait_for
from tiny_judge import save_judge

import paragen
from paragen.tasks.project.programs import environment
from paragen.tasks.project.tether import tethered

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, ("ip", "unshare", "nsenter"))),
        reason="needs root, iproute2 and util-linux",
    ),
]
JOBS, HEAD_ID = "http://127.0.0.1:8265", "f" * 51 + "00000"
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
STORE = {"object_store_memory": 100_000_000}
ASKING = """
import ray
from paragen.tasks.compute.autoscaling import bring_up
from paragen.tasks.compute.nodes import nodes_having

ray.init("auto", logging_level="ERROR", log_to_driver=False)
for workers in (1, 1, 3):
    bring_up(workers, 4, print)
    print(len(nodes_having("GPU")), "up")
"""


@contextmanager
def head_alone(folder, node, version):
    """Gives a prefix for commands, and their variables. Ray's own class for this would run `ray stop`."""
    types = {"ray.head.default": ({"CPU": 0}, 0), "worker": (node | STORE, 2)}
    config = {
        "cluster_name": "tests",
        "max_workers": 2,
        "idle_timeout_minutes": 60,
        # By its module, since Ray's wheel lacks the defaults that its name would load.
        "provider": {"type": "external", "module": PROVIDER, "head_node_id": HEAD_ID, "launch_multiple": True}
        | dict.fromkeys(["use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"], True),
        "head_node_type": "ray.head.default",
        "available_node_types": {
            name: {"resources": resources, "node_config": {}, "max_workers": most}
            for name, (resources, most) in types.items()
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        **{f"{node}_{part}_commands": [] for node in ("head", "worker") for part in ("setup", "start_ray")},
        "setup_commands": [],
    }
    shared = {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ADDRESS": "127.0.0.1:6379",
    }
    shared["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Under /tmp, because Ray's socket paths must stay short.
    with tempfile.TemporaryDirectory(dir="/tmp") as home, (log := folder / "head.log").open("w") as file:
        # With this file in its home folder, Ray does not probe the cloud providers' metadata addresses.
        (path := Path(home, "ray_bootstrap_config.yaml")).write_text(json.dumps(config))
        env = environment() | shared | {"HOME": home, "RAY_TMPDIR": home, "PARAGEN_CACHE_DIR": home}
        env |= {
            "RAY_FAKE_CLUSTER": "1",
            "RAY_enable_autoscaler_v2": str(version - 1),
            "PYTHONUNBUFFERED": "1",
        }
        env |= {"RAY_CLOUD_INSTANCE_ID": HEAD_ID, "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID}
        env |= {"RAY_NODE_TYPE_NAME": "ray.head.default", "RAY_raylet_start_wait_time_s": "300"}
        start = "ip link set lo up && ray start --head --block --num-cpus=0 --object-store-memory=100000000"
        command = [*OWN_PROCESSES, "--net", "sh", "-c", f"{start} --autoscaling-config={path}"]
        with tethered(command, env=env, cwd=home, stdout=file, stderr=file) as head:
            wait_for(lambda: head.poll() is not None or "Ray runtime started" in log.read_text())
            assert head.poll() is None, log.read_text()
            inside = psutil.Process(head.pid).children()[0].children()[0].pid
            yield ["nsenter", f"--net=/proc/{inside}/ns/net"], shared | {"RAY_TMPDIR": home}


@pytest.mark.parametrize("version", [1, 2])
def test_an_autoscaler_is_asked_for_gpus_and_not_waited_for_beyond_its_limit(version, tmp_path):
    with head_alone(tmp_path, {"CPU": 1, "GPU": 1}, version) as (prefix, variables):
        command = [*prefix, sys.executable, "-P", "-c", ASKING]
        said = subprocess.check_output(command, env=os.environ | variables, text=True, timeout=600)
    asking = "too few nodes are up; asking the cluster for more"
    lines = [line for line in said.splitlines() if "nodes are starting" not in line]
    assert lines[:-1] == [asking, "1 up", "1 up", asking]
    assert lines[-1] in ("1 up", "2 up")


def test_a_cluster_with_no_worker_up_runs_every_network_and_describes_a_folder(tmp_path, tiny_backbone):
    table = write_table(tmp_path / "photos", 72)
    pd.read_csv(table).assign(split=["train"] * 60 + ["val"] * 12).to_csv(table, index=False)
    for number in range(4):
        (table.parent / f"pictures/{number}.png").unlink()
    changes = [*QUICK, "train.epochs=1", "train.batch_size=16", "pretrain={texts: [unpaired], epochs: 1}"]
    changes += [
        "prepare.missing_images=unpaired",
        f"evaluate.judge={{detector: {save_judge(tmp_path / 'judge')}}}",
    ]
    with head_alone(tmp_path, {"CPU": 1}, version=2) as (prefix, variables):
        variables |= {"PARAGEN_STORAGE": str(tmp_path / "storage"), "PARAGEN_THREADS": "1"}
        project = UserProject(tmp_path, tiny_backbone, *changes, data=table, **variables)
        project.prefix = prefix
        said = project.call("paragen", "run", "--cluster", JOBS).stderr
        pictures = table.parent / "pictures"
        described = project.call(
            "paragen", "describe", pictures, "--cluster", JOBS, "--workers", "2", "--json"
        )
    for words in (
        "asking the cluster for more",
        "pretrain\n  on the cluster",
        "writing on the",
        "judge has looked",
    ):
        assert words in said
    found = [json.loads(line) for line in described.stdout.splitlines()]
    written = {Path(one["image"]).name: one["paragraphs"][0] for one in found}
    predictions = {
        Path(row["image_id"]).name: row["caption"] for row in project.read("outputs/generate/val.json")
    }
    assert (len(written), predictions.items() <= written.items()) == (68, True)
    here = paragen.load(project.root / "outputs/generate/model").describe(
        [pictures / name for name in written]
    )
    assert here == list(written.values())
