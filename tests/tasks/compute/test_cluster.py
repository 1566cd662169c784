"""A head, two nodes with disks of their own, an S3 server, and a laptop."""

import re
import signal

import pytest
from hosts import GCS, HEAD, JOBS, LAPTOP, OWN_PROCESSES, Cluster, can_make_hosts
from stack import QUICK, UserProject, settings, stage_process, wait_for
from tiny_vlms import save_vlm

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not can_make_hosts("weed"), reason="needs root, iproute2 and SeaweedFS's weed"),
]
ON_CLUSTER = "--cluster", JOBS, "--workers", "2"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), hidden=tmp_path_factory.getbasetemp()) as made:
        made.start()
        made.add_node()
        made.add_node()
        yield made


def on_laptop(cluster, folder, backbone, *assignments, **options):
    storage = {"PARAGEN_STORAGE": f"s3://bucket/{folder.name}", "AWS_ENDPOINT_URL": f"http://{LAPTOP}:8333"}
    small = "prepare.test_share=0", "train.selection.every=99"
    made = UserProject(folder, backbone, *QUICK, *small, *assignments, **options, **cluster.env, **storage)
    made.prefix = cluster.laptop
    return made


@pytest.fixture(scope="module")
def project(cluster, tmp_path_factory, tiny_backbone):
    """For commands that are refused, and so leave it as it is."""
    return on_laptop(cluster, tmp_path_factory.mktemp("team", numbered=False), tiny_backbone)


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        (["--workers", "3"], {}, "3 workers need a CPU each, and there are 2"),
        (["--cluster", f"http://{HEAD}:8264"], {}, f"cluster at http://{HEAD}:8264 cannot be used"),
        ([], {"RAY_AUTH_TOKEN": "another"}, "needs its token"),
        ([], {"AWS_SECRET_ACCESS_KEY": "another"}, "The storage cannot be used at s3://bucket/team"),
    ],
    ids=["workers", "port", "token", "s3-key"],
)
def test_a_cluster_that_cannot_be_used_is_refused_before_any_work(project, options, variables, message):
    assert message in project.call("paragen", "run", *ON_CLUSTER, *options, status=2, **variables).stderr
    assert not (project.root / "outputs").exists()


def test_a_host_that_is_no_node_is_told_the_address_that_works(project):
    assert f"use {JOBS}" in project.call(*OWN_PROCESSES, "paragen", "run", "--cluster", GCS, status=2).stderr


def test_a_folder_that_the_nodes_do_not_share_is_refused(project, tmp_path):
    said = project.call("paragen", "run", *ON_CLUSTER, status=2, PARAGEN_STORAGE=str(tmp_path)).stderr
    assert f"does not see what this machine wrote to {tmp_path}" in said
    assert not (project.root / "outputs").exists()


def test_another_version_is_named(project, tmp_path):
    (record := tmp_path / "torch-1.13.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: torch\nVersion: 1.13.0\n")
    path = f"{tmp_path}:{project.env.get('PYTHONPATH', '')}".rstrip(":")
    said = project.call("paragen", "schedule", "--once", *ON_CLUSTER, status=2, PYTHONPATH=path).stderr
    assert re.search(r"The node \S+ cannot be used: it has torch 2\S+ where this machine has 1.13.0", said)


def test_a_sweep_runs_from_a_host_that_is_no_node(cluster, tmp_path, tiny_backbone):
    project = on_laptop(cluster, tmp_path, tiny_backbone, images=96)
    (project.root / "s.yaml").write_text("method: grid\nparameters:\n  train.model.coupling.alpha: [1, 2]\n")
    result = project.call("paragen", "sweep", "s.yaml", *ON_CLUSTER, PARAGEN_PARALLEL_TRIALS="2")
    assert "96 images extracted on the cluster" in result.stderr
    trials = [run for run in project.mlflow_runs() if "mlflow.parentRunId" in run.data.tags]
    assert [(run.info.status, run.data.tags["workers"]) for run in trials] == [("FINISHED", "2")] * 2
    assert all(list(cluster.disk(node).glob("node/files/*")) for node in cluster.nodes)
    assert {path.split("/")[2] for path in cluster.stored(tmp_path.name)} == {"files"}


def lose_the_leader(cluster, project, process):
    order = project.read(*project.root.glob(".paragen/checkpoints/*/order.json"))
    (leader,) = [n for n in cluster.nodes if list(cluster.disk(n).glob(f"node/scratch/{order}-0"))]
    cluster.lose(leader)
    project.wait_to_hear(process, "for a node to replace the lost one")
    cluster.add_node()
    assert process.wait(1500) == 0, project.said()
    assert "resuming after epoch" in project.said().partition("a worker was lost")[2]


def test_the_next_run_takes_over_from_a_killed_ones_job_and_ctrl_c_stops_it(cluster, tmp_path, tiny_backbone):
    """With the pretrained family, whose workers need a base model that they can neither see nor fetch."""
    project = on_laptop(cluster, tmp_path, tiny_backbone)
    base = f"extract={{model: {save_vlm(tmp_path / 'base')}, precision: float32}}"
    endless = "train={epochs: 9999, min_steps: 1, selection: {every: 9999, scores: [cider]}}"
    command = "run", *ON_CLUSTER, "--preset", "best", *settings([base, endless])
    process = project.start(*command)
    project.wait_to_hear(process, "epoch  1:")
    stage_process(process).kill()
    assert process.wait() == 1
    (orphan,) = cluster.running_jobs()

    process = project.start(*command)
    project.wait_to_hear(process, "resuming after epoch")
    assert " 0 files sent" in project.said()
    assert [job == orphan for job in cluster.running_jobs()] == [False]
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    wait_for(lambda: not cluster.running_jobs())


def test_losing_the_leading_node_gives_the_weights_of_plain_dvc_on_a_node(cluster, tmp_path, tiny_backbone):
    project = on_laptop(cluster, tmp_path, tiny_backbone, "train.epochs=40", "train.model.dropout=0.2")
    process = project.start("run", *ON_CLUSTER)
    project.wait_to_hear(process, "epoch  2:")
    lose_the_leader(cluster, project, process)
    (run,) = project.mlflow_runs()
    assert run.info.status == "FINISHED"
    epochs = project.mlflow.get_metric_history(run.info.run_id, "epoch/train_loss")
    assert [point.step for point in epochs] == list(range(1, 41))

    disturbed = project.weights()
    (project.root / ".paragen/settings.toml").write_text(f'cluster = "{GCS}"\nworkers = 2\n')
    project.prefix = cluster.laptop_as_node()
    project.dvc("repro", "--force", "--single-item", "train", PARAGEN_STORAGE=str(cluster.shared))
    assert list(cluster.shared.glob("files/*"))
    assert project.weights() == disturbed
