"""Sweeps, retraining, several workers and an installed wheel, on the real components."""

import base64
import json
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
import torch
from safetensors.torch import load_file
from samples import ROOT, write_table
from stack import QUICK, UserProject, free_port, ran, settings, wait_for

from paragen.tasks.project.programs import git_identity
from paragen.tasks.project.tether import end_processes
from paragen_core.config.params import apply_assignments, read_document, write_document

pytestmark = pytest.mark.slow
SWEEP = """
method: grid
parameters:
  train.model.coupling.alpha: [1, 2]
  train.model.coupling.beta: [0, 1]
  generate.max_sentences: [1, 3]
"""


def test_a_killed_sweep_resumes_and_its_winner_comes_into_the_workspace(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, PARAGEN_WORKERS="0", PARAGEN_THREADS="1")
    (project.root / "ab.yaml").write_text(SWEEP)
    before = project.call("git", "status", "--porcelain").stdout
    process = project.start("sweep", "ab.yaml")
    wait_for(lambda: len(project.call("git", "for-each-ref", "refs/exps").stdout.splitlines()) >= 3)
    process.kill()
    process.wait()
    wait_for(lambda: not project.processes())
    result = project.call("paragen", "sweep", "ab.yaml", "--json")
    summary = json.loads(result.stdout)
    trials, best = summary["trials"], summary["best"]

    # 1:0 and 2:0 are one ratio, and each training serves two values of S_max.
    assert [trial["state"] for trial in trials] == ["complete"] * 6
    assert "6 trials, 0 of them done" not in result.stderr
    assert not any("train" in ran(trial) for trial in trials[1::2])
    assert not any("extract" in ran(trial) or "test" in trial["metrics"] for trial in trials)
    assert best["score"] == max(trial["metrics"]["val"]["cider"] for trial in trials) > 0
    assert set(best["metrics"]) == {"val", "test"}
    runs = project.mlflow_runs()
    assert [run.data.tags.get("mlflow.parentRunId") for run in runs].count(summary["run_id"]) == 6
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert "report.html" in {artifact.path for artifact in project.mlflow.list_artifacts(summary["run_id"])}
    assert project.call("git", "status", "--porcelain").stdout == before
    assert not (project.root / "outputs").exists()
    messages = [message for (message,) in project.in_prefect("SELECT message FROM flow_run_state") if message]
    assert any(message.startswith(f"Trial {best['number']} wins") for message in messages)
    assert {"trials", "verdict"} <= {key for (key,) in project.in_prefect("SELECT key FROM artifact")}
    assert not project.in_prefect("SELECT name FROM task_run WHERE state_type = 'RUNNING'")

    experiment = best["runs"][0]["experiment"]
    project.call("git", "clone", "-q", "--bare", ".", tmp_path / "origin.git")
    project.call("git", "remote", "add", "origin", tmp_path / "origin.git")
    project.dvc("remote", "add", "--local", "-d", "store", tmp_path / "store")
    project.dvc("exp", "push", "origin", experiment)
    assert experiment in project.dvc("exp", "list", "origin")

    project.call("paragen", "promote", best["runs"][0]["run_id"])
    tag = project.mlflow.get_model_version_by_alias("my-project", "champion").tags["git_ref"]
    assert project.call("git", "rev-parse", tag).stdout.strip() == best["runs"][0]["commit"]
    assert "Removed 6 trials" in project.call("paragen", "clean", "--older-than", "0").stdout
    project.dvc("exp", "apply", experiment)
    applied = project.run()
    assert (ran(applied), applied["run_id"]) == ([], best["runs"][0]["run_id"])
    assert applied["metrics"]["val"] == best["metrics"]["val"]
    project.call("paragen", "report", summary["name"], "--out", "report.csv")
    assert len((project.root / "report.csv").read_text().splitlines()) == 7


def test_a_failed_trial_is_recorded_and_the_rest_go_on(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, "prepare.test_share=0", PARAGEN_WORKERS="0")
    sweep = "method: grid\nseeds: [0, 1]\nparameters:\n  train.optimizer.learning_rate: [1.0e+38, 0.01]\n"
    (project.root / "s.yaml").write_text(sweep)
    failed, good = project.json("sweep", "s.yaml")["trials"]
    assert (failed["state"], "not finite at step" in failed["error"]) == ("failed", True)
    assert good["score"] == pytest.approx(sum(run["metrics"]["val"]["cider"] for run in good["runs"]) / 2)


def test_the_papers_table_has_every_preset_that_the_data_allows(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, PARAGEN_WORKERS="0", PARAGEN_THREADS="1")
    small = settings(["train.epochs=1", "train.model.hidden_size=16", "train.selection.scores=[cider]"])
    command = "paragen", "table", "template", "image-flat", "coherent-vae", "--test", *small
    result = project.call(*command, "--json", status=1)
    assert "asks for phrases of training images" in result.stderr
    table = json.loads(result.stdout)
    assert [(row["preset"], row["published"]["cider"]) for row in table["rows"]] == [
        ("image-flat", 11.06),
        ("coherent-vae", 20.93),
    ]
    for row in table["rows"]:
        assert row["scores"]["meteor"] == pytest.approx(
            project.mlflow.get_run(row["runs"][0]).data.metrics["test_meteor"]
        )
    assert "coherent-vae above image-flat" in project.call(*command, status=1).stdout


def test_a_hopeless_training_is_stopped(tmp_path, tiny_backbone):
    longer = "prepare.test_share=0", "train.epochs=15"
    project = UserProject(
        tmp_path, tiny_backbone, *QUICK, *longer, PARAGEN_WORKERS="0", PARAGEN_PARALLEL_TRIALS="1"
    )
    sweep = "method: grid\npruning: {after_epochs: 3, after_trials: 1}\n"
    (project.root / "s.yaml").write_text(
        f"{sweep}parameters:\n  train.optimizer.learning_rate: [0.02, 1.0e-9]\n"
    )
    assert [trial["state"] for trial in project.json("sweep", "s.yaml")["trials"]] == ["complete", "pruned"]
    assert sorted(run.info.status for run in project.mlflow_runs()) == ["FINISHED", "FINISHED", "KILLED"]
    trials = project.in_prefect(
        "SELECT name, state_name FROM task_run WHERE name LIKE 'trial %' ORDER BY name"
    )
    assert trials == [
        ("trial 1 (train.optimizer.learning_rate=0.02)", "Completed"),
        ("trial 2 (train.optimizer.learning_rate=1e-09)", "Pruned"),
    ]


def learning_project(parent, *assignments):
    """Twelve epochs beat the controls, and one does not."""
    features = "extract.image_size=128", "extract.layer=-2"
    sizes = "train.model.hidden_size=96", "train.model.pooled_size=128"
    rates = "train.batch_size=32", "train.optimizer.learning_rate=0.003"
    selection = *QUICK, "evaluate.selection=[cider_no_length]", "train.selection.every=99", "train.epochs=1"
    changes = *features, *sizes, *selection, *rates, *assignments
    return UserProject(parent, "timm/resnet18.a1_in1k", *changes, images=900, PARAGEN_WORKERS="0")


def test_a_model_that_passes_the_gate_waits_for_approval(tmp_path):
    project = learning_project(tmp_path, "train.epochs=12", "retrain.approval=true")
    result = project.call("paragen", "schedule", "--once", "--json")
    first, again = json.loads(result.stdout), project.json("schedule", "--once")
    assert (first["decision"], again["decision"], again["version"], ran(again)) == (
        "pending",
        "pending",
        "1",
        [],
    )
    assert project.mlflow.get_registered_model("my-project").aliases == {}
    project.call(*re.search("`(paragen promote .*?)`", result.stderr)[1].split())
    champion = project.mlflow.get_model_version_by_alias("my-project", "champion")
    assert (champion.run_id, champion.tags["reason"][:11]) == (first["run_id"], "approved by")


def test_retraining_promotes_a_better_model_and_refuses_a_worse_one(tmp_path):
    project = learning_project(tmp_path, "retrain.push=true")
    project.call("git", "clone", "-q", "--bare", ".", tmp_path / "origin.git")
    project.call("git", "remote", "add", "origin", tmp_path / "origin.git")
    project.dvc("remote", "add", "--local", "-d", "store", tmp_path / "store")

    def champion():
        return int(project.mlflow.get_model_version_by_alias("my-project", "champion").version)

    def set_parameter(assignment):
        path = project.root / "params.yaml"
        document = read_document(path)
        apply_assignments(document, [assignment])
        write_document(path, document)

    project.call("paragen", "up")
    try:
        first = project.json("schedule", "--once")
        assert (first["decision"], "does not beat the" in first["reason"]) == ("refused", True)
        again = project.json("schedule", "--once")
        assert (again["decision"], ran(again)) == ("unchanged", [])
        project.call("paragen", "promote", first["run_id"])

        write_table(project.table.parent, 920)
        set_parameter("train.epochs=12")
        process = project.start("schedule", "--cron", "* * * * *")
        wait_for(
            lambda: (
                ("retrain", "RUNNING", None) in project.flow_runs()
                and (project.root / ".paragen/workspaces/retrain").exists()
            )
        )
        assert (
            "busy with another retraining" in project.call("paragen", "schedule", "--once", status=2).stderr
        )
        wait_for(lambda: project.flow_runs().count(("retrain", "COMPLETED", None)) >= 3, seconds=900)
        process.send_signal(signal.SIGINT)
        process.wait(120)
        assert ("retrain", "CANCELLED", None) in project.flow_runs()
        better = project.mlflow.get_model_version("my-project", "2").tags["reason"]
        assert re.search("better than the champion.*train.epochs is 12, not 1$", better)
        assert champion() == 2
        assert (f"Version 2, promoted: {better}",) in project.in_prefect("SELECT message FROM flow_run_state")
        assert len(project.in_prefect("SELECT data FROM artifact WHERE key = 'decision'")) >= 3

        write_table(project.table.parent, 940)
        set_parameter("generate.max_sentences=1")
        result = project.call("paragen", "schedule", "--once", "--json")
        assert "20 images extracted" in result.stderr
        assert (json.loads(result.stdout)["decision"], champion()) == ("refused", 2)
        write_table(project.table.parent, 24)
        stopped = project.call("paragen", "schedule", "--once", status=2).stderr
        assert "Much of the data is gone" in stopped
        assert (project.flow_runs().count(("retrain", "FAILED", None)), champion()) == (1, 2)
        project.table.unlink()
        project.call("paragen", "promote", "--rollback")
        assert champion() == 1
    finally:
        project.call("paragen", "down")

    # A teammate rebuilds the earlier champion from its tag, although the source is gone.
    score = project.mlflow.get_run(first["run_id"]).data.metrics["val_meteor"]
    project.call(
        "git", "clone", "-q", "--branch", first["git_ref"], tmp_path / "origin.git", tmp_path / "clone"
    )
    project.root = tmp_path / "clone"
    project.dvc("remote", "add", "--local", "-d", "store", tmp_path / "store")
    project.dvc("pull")
    assert ran(project.run()) == []
    project.dvc("repro", "--force", "--downstream", "train")
    assert project.read("outputs/evaluate/scores.json")["val"]["meteor"] == score


def test_two_ray_workers_give_the_weights_of_one_and_too_many_are_refused(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, "pretrain.texts=[unpaired]")
    assert "the data has none" in project.call("paragen", "run", status=2).stderr
    assert (
        "Lower --workers"
        in project.call("paragen", "run", "-S", "pretrain.texts=[]", "--workers", "999", status=2).stderr
    )
    project.run(workers=2)
    assert project.read("outputs/train/manifest.json")["summary"]["workers"] == 2
    two = {
        name: w.clone() for name, w in load_file(project.root / "outputs/train/weights.safetensors").items()
    }
    project.dvc("repro", "--force", "--single-item", "train", PARAGEN_WORKERS="0")
    torch.testing.assert_close(
        load_file(project.root / "outputs/train/weights.safetensors"), two, rtol=1e-3, atol=1e-3
    )


def test_plain_dvc_runs_compares_and_plots_experiments(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, PARAGEN_WORKERS="0")
    project.dvc("repro")
    project.call("git", "add", "dvc.lock")
    project.call("git", *git_identity(project.root), "commit", "-m", "Train")
    project.dvc("exp", "run", "--temp", "-n", "short", "-S", "generate.max_sentences=1")
    assert "val.sentences" in project.dvc("metrics", "diff", "HEAD", "short")
    assert len(json.loads(project.dvc("plots", "show", "--json"))["data"]) == 3
    assert sorted(run.data.params["generate.max_sentences"] for run in project.mlflow_runs()) == ["1", "6"]
    assert project.processes() == []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_from_data_to_a_served_model(source, tmp_path, tiny_backbone):
    checkout, venv = ROOT, tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    # The dependencies are borrowed. The checkout's editable link is not, since .pth files do not nest.
    next(venv.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for tool in ("dvc", "prefect", "mlflow", "uvicorn"):
        (venv / "bin" / tool).symlink_to(Path(sysconfig.get_path("scripts"), tool))
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, checkout], check=True
        )
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{checkout}"
    options = ["-q", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([venv / "bin/pip", "install", *options, package], check=True)
    path = (
        f"{venv / 'bin'}:{Path(shutil.which('git')).parent}:{Path(shutil.which('java') or '/').parent}:/bin"
    )
    project = UserProject(tmp_path, tiny_backbone, *QUICK, "prepare.test_share=0", PATH=path)
    assert str(venv) in project.call("python", "-P", "-c", "import paragen; print(paragen.__file__)").stdout
    run_id = project.run(workers=1)["run_id"]
    (project.root / "s.yaml").write_text(
        "method: tpe\ntrials: 1\nparameters:\n  generate.max_sentences: [2, 3]\n"
    )
    assert ran(project.json("sweep", "s.yaml")["best"]) == ["generate", "evaluate"]
    prediction = project.read("outputs/generate/val.json")[0]
    image = project.table.parent / prediction["image_id"]
    assert project.json("describe", image)["paragraphs"] == [prediction["caption"]]

    project.call("paragen", "promote", run_id)
    port = free_port()
    env = project.env | {
        "MLFLOW_TRACKING_URI": "sqlite:///.paragen/mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/my-project@champion",
        "--env-manager",
        "local",
        "-p",
        str(port),
    ]
    server = psutil.Popen(command, cwd=project.root, env=env)

    def answer():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            body = {"dataframe_records": [{"image": base64.b64encode(image.read_bytes()).decode()}]}
            return httpx.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=120).json()

    try:
        assert wait_for(answer) == {"predictions": [prediction["caption"]]}
    finally:
        end_processes([server, *server.children(recursive=True)])
