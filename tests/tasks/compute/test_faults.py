"""A worker, the servers and the disk fail under a real run."""

import os
import subprocess
from contextlib import suppress

import pytest
from safetensors.torch import load_file
from stack import QUICK, UserProject, descendants, ran, settings, stage_process, wait_for

pytestmark = pytest.mark.slow
LONG = "train.epochs=40", "train.model.dropout=0.2", "train.selection.every=99"
# Several threads crawl on a busy machine.
IN_PROCESS = {"PARAGEN_WORKERS": "0", "PARAGEN_THREADS": "1"}


def checkpoints(project):
    return sorted(project.root.glob(".paragen/checkpoints/*/epoch-*"))


def test_a_killed_worker_is_replaced_and_the_weights_are_those_of_an_undisturbed_run(tmp_path, tiny_backbone):
    # Cards that Ray counts, and that no machine has.
    useless = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 2}', "CUDA_VISIBLE_DEVICES": "98,99"}
    project = UserProject(tmp_path, tiny_backbone, *QUICK, *LONG, PARAGEN_WORKERS="2", **useless)
    process = project.start("run")
    project.wait_to_hear(process, "epoch  2:")
    descendants(process, "ray::RayTrainWorker")[-1].kill()
    assert process.wait(1500) == 0, project.said()
    assert "Ray lists a GPU that torch cannot use" in project.said()
    assert "resuming after epoch" in project.said().partition("restart 1 of 3")[2]
    assert [run.info.status for run in project.mlflow_runs()] == ["FINISHED"]
    weights = project.weights()
    project.dvc("repro", "--force", "--single-item", "train")
    assert project.weights() == weights


def test_training_goes_on_while_mlflow_and_prefect_are_down(tmp_path, tiny_backbone):
    project = UserProject(tmp_path, tiny_backbone, *QUICK, *LONG, **IN_PROCESS)
    project.call("paragen", "up")
    try:
        project.env |= {
            "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{project.env['PARAGEN_MLFLOW_PORT']}",
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": (project.root / ".paragen/password").read_text().strip(),
            # Spares the test Prefect's minutes of retrying.
            "PREFECT_CLIENT_MAX_RETRIES": "0",
        }
        process = project.start("run")
        project.wait_to_hear(process, "epoch  2:")
        trainer = stage_process(process)
        trainer.suspend()
        project.call("paragen", "down")
        trainer.resume()
        assert process.wait(1500) == 2
        said = project.said()
        assert "Traceback" not in said, said
        assert "epoch 40:" in said.partition("Training goes on")[2]
        assert "error: MLflow cannot be used" in said
        scores = project.read("outputs/evaluate/scores.json")

        project.call("paragen", "up", MLFLOW_TRACKING_URI="")
        result = project.run()
        assert (ran(result), result["metrics"]["val"]["cider"]) == ([], scores["val"]["cider"])
        (run,) = project.mlflow_runs()
        assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
        assert len(project.mlflow.get_metric_history(run.info.run_id, "epoch/train_loss")) == 40
        assert [(flow, state) for flow, state, _ in project.flow_runs() if state != "COMPLETED"] == [
            ("pipeline", "FAILED")
        ]
    finally:
        project.call("paragen", "down")


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "none", disk], check=False).returncode:
        pytest.skip("needs the right to mount")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_spares_the_checkpoints_and_the_champion(
    small_disk, tmp_path, tiny_backbone
):
    project = UserProject(small_disk, tiny_backbone, *QUICK, **IN_PROCESS)
    project.log = tmp_path / "stderr.log"
    project.call("paragen", "promote", project.run()["run_id"])
    describe = "describe", project.table.parent / "pictures/0.png", "--model", "models:/my-project@champion"
    described = project.json(*describe)

    process = project.start("run", *settings(LONG))
    project.wait_to_hear(process, "epoch  2:")
    with (small_disk / "filler").open("wb", buffering=0) as filler:
        # Again and again, since the run frees a little whenever it replaces a file.
        def fill():
            with suppress(OSError):
                while filler.write(os.urandom(2**20)):
                    pass
            return process.poll() is not None

        wait_for(fill, seconds=900)
    assert (process.returncode, "Traceback" in project.said()) == (2, False), project.said()
    assert "error: The disk is full" in project.said()
    assert "error: The disk is full" in project.call("paragen", "run", status=2).stderr
    assert [bool(load_file(path)) for path in checkpoints(project)] == [True, True]

    (small_disk / "filler").unlink()
    assert project.json(*describe) == described
    assert "resuming after epoch" in project.call("paragen", "run").stderr
    assert [run.info.status for run in project.mlflow_runs()] == ["FINISHED"] * 2
