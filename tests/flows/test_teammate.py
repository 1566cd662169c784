"""docs/team.md, on two hosts with separate disks. The server's projects are what earlier releases stored."""

import base64
import csv
import json
import re
import shutil
import sys
from contextlib import contextmanager

import pytest
from hosts import LAPTOP, TwoHosts, can_make_hosts
from samples import ROOT
from stack import UserProject, ran

from paragen.tasks.project.programs import git_identity

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not can_make_hosts(), reason="needs root, ip and mount")]


@contextmanager
def team(archive, parent):
    """The server is up, and the teammate has a clone and the variables that `up` printed."""
    shutil.unpack_archive(ROOT / "tests/stored" / archive, parent / "server/project", filter="data")
    (parent / "teammate/clone").mkdir(parents=True)
    server = UserProject.existing(parent / "server/project", PARAGEN_HOST=LAPTOP)
    teammate = UserProject.existing(parent / "teammate/clone", PARAGEN_WORKERS="0")
    with TwoHosts() as hosts:
        server.prefix, teammate.prefix = hosts.start(parent / "server", parent / "teammate")
        assert teammate.call("ls", parent / "server").stdout == ""
        try:
            printed = server.call("paragen", "up").stdout
            server.password = (server.root / ".paragen/password").read_text().strip()
            for name, value in re.findall(r"export (\w+)=(.*)", printed):
                teammate.env[name] = value.replace("PASSWORD", server.password)
            server.pages = re.search(r"Pages +(\S+)", printed)[1]
            yield server, teammate
        finally:
            server.call("paragen", "down")


def clone(server, teammate):
    """A bundle stands for the team's git host."""
    server.call("git", "add", ".")
    server.call("git", *git_identity(server.root), "commit", "--allow-empty", "-m", "Share")
    server.call("git", "bundle", "create", "../bundle", "--all")
    teammate.call("git", "clone", "-q", shutil.copy(server.root.parent / "bundle", teammate.root.parent), ".")


def reported(user):
    user.call("paragen", "report", "--out", "../report.csv")
    return list(csv.DictReader((user.root.parent / "report.csv").read_text().splitlines()))


def page(server, teammate, path):
    script = "import httpx, sys; print(httpx.get(sys.argv[1], auth=('admin', sys.argv[2]), timeout=300).text)"
    return teammate.call(sys.executable, "-c", script, server.pages + path, server.password).stdout


def test_a_teammate_fetches_the_champion_records_a_run_and_reports(tmp_path):
    with team("0.3.0.tar.xz", tmp_path) as (server, teammate):
        store = f"{teammate.env['MLFLOW_TRACKING_URI']}/api/2.0/mlflow-artifacts/artifacts/dvc"
        server.dvc("remote", "add", "--default", "team", store)
        for option in (["auth", "basic"], ["method", "PUT"], ["user", "admin"]):
            server.dvc("remote", "modify", "team", *option)
        server.dvc("remote", "modify", "--local", "team", "password", server.password)
        server.dvc("push", "data/source.dvc")
        clone(server, teammate)
        teammate.dvc("remote", "modify", "--local", "team", "password", server.password)
        teammate.dvc("pull", "data/source.dvc")

        first = server.read("outputs/generate/val.json")[0]
        image = teammate.root / "data/source" / first["image_id"]
        assert teammate.json("describe", image, "--model", "champion")["paragraphs"] == [first["caption"]]

        teammate.call("git", "config", "user.name", "A teammate")
        result = teammate.run("train.epochs=2")
        assert "train" in ran(result)
        rows = reported(teammate)
        assert (len(rows), [row["run_id"] for row in rows if row["author"] == "A teammate"]) == (
            3,
            [result["run_id"]],
        )
        assert rows == reported(server)
        assert ("pipeline", "COMPLETED", None) in server.flow_runs()
        assert not (teammate.root / ".paragen/mlflow.db").exists()
        assert page(server, teammate, f"/runs/{result['run_id']}").count("<img") == 5

        # The pointer names the author's path, which this machine lacks.
        outcome = teammate.call("paragen", "schedule", "--once", "--json")
        assert "this machine has no setting data_source" in outcome.stderr
        assert json.loads(outcome.stdout)["run_id"] == result["run_id"]

        teammate.call("paragen", "promote", result["run_id"])
        wrong = teammate.call("paragen", "report", status=2, MLFLOW_TRACKING_PASSWORD="wrong").stderr
        assert "MLFLOW_TRACKING_PASSWORD" in wrong

        # MLflow's own client: through the server, and on the server's database.
        written = teammate.read("outputs/generate/val.json")[0]["caption"]
        script = (
            "import mlflow, pandas, sys; model = mlflow.pyfunc.load_model('models:/project@champion'); "
            "print(*model.predict(pandas.DataFrame({'image': sys.argv[1:]})))"
        )
        command = sys.executable, "-c", script, base64.b64encode(image.read_bytes()).decode()
        quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
        assert teammate.call(*command, **quiet).stdout.strip() == written
        own = server.call(*command, MLFLOW_TRACKING_URI="sqlite:///.paragen/mlflow.db", **quiet)
        assert own.stdout.strip() == written


def test_the_runs_and_the_champion_of_0_2_0_carry_over(tmp_path):
    with team("history/0.2.0.tar.xz", tmp_path) as (server, teammate):
        clone(server, teammate)
        assert sorted(row["champion"] for row in reported(teammate)) == ["False", "True"]
        sample = next(server.root.glob(".paragen/artifacts/*/artifacts/evaluate/samples/0.jpg"))
        described = [
            user.json("describe", shutil.copy(sample, user.root), "--model", "champion")["paragraphs"]
            for user in (server, teammate)
        ]
        assert described[0] == described[1] != [""]
        assert page(server, teammate, "/runs/champion").count("<img") == 12
