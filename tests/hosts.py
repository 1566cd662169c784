"""Hosts in network namespaces, from which no route leads out: two of a team, or a Ray cluster with S3."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from stack import wait_for

import paragen
import paragen_core
from paragen.tasks.project.programs import environment
from paragen.tasks.project.tether import tethered

LAPTOP, HEAD = "10.77.0.1", "10.77.0.2"
JOBS, GCS = f"http://{HEAD}:8265", f"{HEAD}:6379"
# Ray takes any node whose processes it can see for this machine's.
OWN_PROCESSES = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
# Binds the first folder to the second, covers those up to `--`, and runs the rest.
OWN_DISK = """
mount --bind "$1" "$2" && cd "$2" && shift 2 || exit
while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done
shift; exec "$@"
"""


def can_make_hosts(*programs):
    return os.geteuid() == 0 and all(map(shutil.which, ("ip", "mount", *programs)))


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def _ray_start(address):
    return ["ray", "start", f"--node-ip-address={address}", "--object-store-memory=100000000"]


class Network(ExitStack):
    """Hosts around a switch, which is the laptop's."""

    def __init__(self):
        super().__init__()
        self._name = f"paragen-{secrets.token_hex(3)}"

    def _add_laptop(self):
        self._add_namespace(LAPTOP)
        self._at_laptop("link", "add", "switch", "up", "type", "bridge")
        self._at_laptop("address", "add", f"{LAPTOP}/24", "dev", "switch")

    def _on(self, address):
        return ["ip", "netns", "exec", f"{self._name}-{address}"]

    def _at_laptop(self, *arguments):
        ip("-n", f"{self._name}-{LAPTOP}", *arguments)

    def _add_namespace(self, address):
        name = f"{self._name}-{address}"
        ip("netns", "add", name)
        self.callback(ip, "netns", "delete", name)
        ip("-n", name, "link", "set", "lo", "up")
        if address != LAPTOP:
            self._at_laptop("link", "add", f"to-{address}", "type", "veth", "peer", "eth0", "netns", name)
            self._at_laptop("link", "set", f"to-{address}", "master", "switch", "up")
            ip("-n", name, "address", "add", f"{address}/24", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")


class TwoHosts(Network):
    def start(self, laptops_disk, heads_disk):
        """A prefix for the commands of each. Neither sees the other's disk."""
        self._add_laptop()
        self._add_namespace(HEAD)
        covering = ["sh", "-c", 'mount -t tmpfs none "$1" && shift && exec "$@"', "-"]
        return [*self._on(LAPTOP), *covering, heads_disk], [*self._on(HEAD), *covering, laptops_disk]


class Cluster(Network):
    """Nodes see neither `hidden`, which holds the projects and every disk, nor paragen's source."""

    def __init__(self, folder, hidden):
        super().__init__()
        self.folder, self.nodes = folder, {}
        self._hidden = [hidden, *(Path(p.__path__[0]).resolve() for p in (paragen, paragen_core))]
        self.env = {
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        }
        self.laptop = self._on(LAPTOP)

    def start(self):
        # Under /tmp, because Ray's socket paths must stay short.
        self._home = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self.shared = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self._add_laptop()
        self._start_s3()
        head = ["--head", "--port=6379", f"--dashboard-host={HEAD}", f"--temp-dir={self._home}/ray"]
        self._start_ray(HEAD, "--num-cpus=0", *head)

    def add_node(self):
        address = f"10.77.0.{10 + len(list(self.folder.glob('disk-*')))}"
        self.nodes[address] = self._start_ray(address, "--num-cpus=1", f"--address={GCS}")

    def laptop_as_node(self):
        """A prefix for a command, for whose length the laptop is a node."""
        (self._home / "ray_bootstrap_config.yaml").write_text("{}")
        start = [*_ray_start(LAPTOP), "--num-cpus=0", f"--address={GCS}"]
        script = f'HOME={self._home} RAY_AUTH_MODE=token {" ".join(start)} && "$@"; exit $?'
        return [*self.laptop, *OWN_PROCESSES, "sh", "-c", script, "-"]

    def disk(self, address):
        return self.folder / f"disk-{address}"

    def lose(self, address):
        """The link goes first, so that the node says goodbye to nobody."""
        self._at_laptop("link", "set", f"to-{address}", "down")
        self.nodes.pop(address).close()

    def running_jobs(self):
        script = (
            "import json; from ray.job_submission import JobSubmissionClient as Client; "
            f"jobs = Client('{JOBS}').list_jobs(); "
            "print(json.dumps([job.submission_id for job in jobs if not job.status.is_terminal()]))"
        )
        return json.loads(self._python(script).splitlines()[-1])

    def stored(self, prefix):
        found = f"s3.get_file_info(fs.FileSelector('bucket/{prefix}', recursive=True))"
        script = f"print(*(file.path for file in {found} if file.is_file))"
        return self._python(self._with_s3(script)).split()

    def _with_s3(self, script):
        options = f"endpoint_override='http://{LAPTOP}:8333', region='us-east-1', allow_bucket_creation=True"
        return f"from pyarrow import fs; s3 = fs.S3FileSystem({options}); {script}"

    def _python(self, script):
        command = [*self.laptop, sys.executable, "-c", script]
        return subprocess.check_output(command, env=os.environ | self.env, text=True)

    def _serve(self, name, command, env, ready):
        lifetime, log = self.enter_context(ExitStack()), self.folder / f"{name}.log"
        with log.open("w") as file:
            process = lifetime.enter_context(
                tethered(
                    command, env=environment() | self.env | env, cwd=self.folder, stdout=file, stderr=file
                )
            )
        wait_for(lambda: process.poll() is not None or ready in log.read_text())
        assert process.poll() is None, log.read_text()
        return lifetime

    def _start_s3(self):
        (self.folder / "s3").mkdir()
        options = [f"-dir={self.folder}/s3", f"-ip={LAPTOP}", "-master.telemetry=false"]
        sizes = ["-master.volumeSizeLimitMB=256", "-volume.max=32"]
        self._serve("s3", [*self.laptop, "weed", "server", "-s3", *options, *sizes], {}, "S3 API Server")
        self._python(self._with_s3("s3.create_dir('bucket')"))

    def _start_ray(self, address, *options):
        self._add_namespace(address)
        (disk := self.disk(address)).mkdir()
        command = ["sh", "-c", OWN_DISK, "-", disk, self._home, *self._hidden, "--"]
        command += [*_ray_start(address), "--block", *options]
        # Unless this file is in its home folder, Ray probes the cloud providers' metadata addresses.
        (disk / "ray_bootstrap_config.yaml").write_text("{}")
        own = {name: str(self._home) for name in ("HOME", "TMPDIR", "PARAGEN_CACHE_DIR")}
        # On a busy machine, a node needs more than the half minute that Ray gives it to start.
        env = own | {"RAY_AUTH_MODE": "token", "PYTHONUNBUFFERED": "1", "RAY_raylet_start_wait_time_s": "300"}
        return self._serve(address, [*self._on(address), *command], env, "Ray runtime started")
