"""Driving the installed command, as a user does."""

import copy
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from functools import partial

import psutil
from mlflow import MlflowClient
from samples import write_table

from paragen.tasks.project.programs import environment
from paragen.tasks.servers.launching import sqlite_url

TINY = [
    "extract.image_size=64",
    "extract.regions.sides=[1, 2]",
    "prepare.val_share=0.25",
    "train.epochs=2",
    "train.batch_size=2",
    "train.optimizer.learning_rate=0.02",
    "train.model.hidden_size=16",
    "train.model.pooled_size=16",
    "train.selection.every=1",
    "evaluate.resamples=200",
    "evaluate.judge=null",
]
# Spares each training the start of METEOR's JVM.
QUICK = ["train.selection.scores=[cider]", "evaluate.selection=[cider]"]


def settings(assignments):
    return [word for assignment in assignments for word in ("-S", assignment)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def descendants(process, words):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if words in " ".join(child.cmdline()):
                found.append(child)
    return found


def stage_process(process):
    """The one that is at work: the newest fork of the stages' host."""
    return max(descendants(process, "paragen.cli.staging"), key=psutil.Process.create_time)


def user_environment(parent):
    foreign = (
        "PREFECT_",
        "MLFLOW_",
        "PARAGEN_",
        "RAY_",
        "AWS_",
        "DVC_",
        "DO_NOT_TRACK",
        "HF_HUB_DISABLE_TELEMETRY",
    )
    return {name: value for name, value in environment().items() if not name.startswith(foreign)} | {
        "PARAGEN_CACHE_DIR": str(parent / "cache"),
        "PARAGEN_MLFLOW_PORT": str(free_port()),
        "PARAGEN_PREFECT_PORT": str(free_port()),
        "PARAGEN_PAGES_PORT": str(free_port()),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "OMP_WAIT_POLICY": "passive",  # on a busy machine, threads that spin starve each other
    }


class UserProject:
    def __init__(self, parent, backbone, *assignments, images=48, data=None, prefix=(), **variables):
        self._stand_in(parent / "my project", variables)
        self.table, self.prefix = data or write_table(parent / "photos", images), list(prefix)
        self.root.mkdir(parents=True)
        self.prefix, self.log = list(prefix), parent / "stderr.log"
        self.prefect_database = self.root / ".paragen/prefect/prefect.db"
        (self.root / "tasks.py").write_text("raise RuntimeError('the user has a module of this name')")
        changes = settings([f"extract.backbone={backbone}", *TINY, *assignments])
        self.call("paragen", "init", ".", "--preset", "coherent-small", "--data", self.table, *changes)

    def _stand_in(self, root, variables):
        self.root, self.prefix, self.log = root, [], root.parent / "stderr.log"
        self.prefect_database = root / ".paragen/prefect/prefect.db"
        self.env = user_environment(root.parent) | variables

    @classmethod
    def existing(cls, root, **variables):
        project = cls.__new__(cls)
        project._stand_in(root, variables)
        return project

    def copy_to(self, parent):
        """With a feature cache of its own."""
        other = copy.copy(self)
        other._stand_in(shutil.copytree(self.root, parent / self.root.name), {})
        other.prefix = self.prefix
        shutil.copytree(self.env["PARAGEN_CACHE_DIR"], other.env["PARAGEN_CACHE_DIR"])
        return other

    def call(self, *command, status=0, **variables):
        env = self.env | variables
        result = subprocess.run(
            [*self.prefix, *command], cwd=self.root, env=env, capture_output=True, text=True, timeout=1500
        )
        assert result.returncode == status, result.stderr[-4000:]
        assert "Traceback" not in result.stderr, result.stderr[-4000:]
        return result

    def dvc(self, *arguments, **variables):
        return self.call("dvc", *arguments, DVC_NO_ANALYTICS="1", **variables).stdout

    def json(self, *arguments, **variables):
        return json.loads(self.call("paragen", *arguments, "--json", **variables).stdout)

    def run(self, *assignments, workers=0):
        return self.json("run", "--workers", str(workers), *settings(assignments))

    def start(self, *arguments):
        """Its standard error goes to `said`."""
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with self.log.open("w") as log:
            streams = {"stdout": subprocess.DEVNULL, "stderr": log}
            command = [*self.prefix, "paragen", *arguments]
            return subprocess.Popen(command, cwd=self.root, env=self.env, preexec_fn=heed, **streams)

    def said(self):
        return self.log.read_text()

    def wait_to_hear(self, process, words):
        wait_for(lambda: process.poll() is not None or words in self.said(), seconds=900)
        assert words in self.said(), self.said()[-4000:]

    def weights(self):
        return (self.root / "outputs/train/weights.safetensors").read_bytes()

    def read(self, name):
        return json.loads((self.root / name).read_text())

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                # Ray's workers change folder and overwrite their environment, but end with its daemons.
                if process.cwd().startswith(str(self.root)):
                    found.append(process.cmdline())
        return found

    @property
    def mlflow(self):
        return MlflowClient(sqlite_url(self.root / ".paragen/mlflow.db"))

    def mlflow_runs(self):
        return self.mlflow.search_runs([self.mlflow.get_experiment_by_name("my-project").experiment_id])

    def flow_runs(self):
        """The flow, the state and the parent's flow of each run in Prefect's database."""
        query = """
            SELECT flow.name, run.state_type, parent_flow.name FROM flow_run AS run
            JOIN flow ON flow.id = run.flow_id
            LEFT JOIN task_run ON task_run.id = run.parent_task_run_id
            LEFT JOIN flow_run AS parent ON parent.id = task_run.flow_run_id
            LEFT JOIN flow AS parent_flow ON parent_flow.id = parent.flow_id
            ORDER BY run.created
        """
        return self.in_prefect(query)

    def in_prefect(self, query):
        with closing(sqlite3.connect(self.prefect_database)) as database:
            return database.execute(query).fetchall()


def ran(result):
    return [stage for stage, outcome in result["stages"].items() if outcome == "ran"]
