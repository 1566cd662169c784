"""The parts of cluster work that need no cluster."""

import socket

import pytest
import torch

from paragen.tasks.compute.remote import submission
from paragen.tasks.compute.remote.node_checks import mismatches
from paragen.tasks.compute.remote.shipping import received, send
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.training_worker import Mirror
from paragen.tasks.project.settings import read_settings
from paragen_core.errors import UserError
from paragen_core.training.reporting import reporting
from paragen_core.training.status import Status
from paragen_core.training.team import Team


@pytest.fixture
def storage(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAGEN_CACHE_DIR", str(tmp_path / "cache"))
    return Storage(str(tmp_path / "storage"))


def write(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)
    return {f"inputs/{name}": folder / name for name in texts}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('cluster = "ray://head:10001"', "The setting cluster .*: write http://HEAD:8265"),
        ('cluster = "head"', "write http://HEAD:8265"),
        ('cluster = "head:99999"', "write http://HEAD:8265"),
        ('cluster = "head:6379"', "Set PARAGEN_STORAGE"),
        ('storage = "shared"', "absolute path, or s3://"),
        ('storage = "gs://bucket"', "absolute path, or s3://"),
        ('storage = "s3://key:secret@bucket"', "absolute path, or s3://"),
        ('cluster = "http://head:8265"\nstorage = "/shared"\nworkers = 0', "Add --cluster local"),
    ],
)
def test_unusable_settings_name_the_remedy(text, message, tmp_path):
    (path := tmp_path / "settings.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_settings(path)


def test_local_overrides_the_files_cluster(tmp_path, monkeypatch):
    (path := tmp_path / "settings.toml").write_text('cluster = "head:6379"\nstorage = "s3://bucket/a/"')
    assert (read_settings(path).cluster, read_settings(path).storage) == ("head:6379", "s3://bucket/a")
    monkeypatch.setenv("PARAGEN_CLUSTER", "local")
    assert read_settings(path).cluster is None


def test_only_versions_that_matter_are_mismatches():
    wanted = {"python": "3.11.7", "torch": "2.14.1", "rich": "14.0", "pillow": "12.0"}
    found = {"python": "3.10.7", "torch": "2.14.0+cu130", "rich": "13.1", "pillow": None}
    assert mismatches(wanted, found) == ["python 3.10.7 where this machine has 3.11.7", "no pillow"]


def test_a_head_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(submission, "_REQUEST_SECONDS", 0.2)
    monkeypatch.setenv("RAY_AUTH_TOKEN", "of this test")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with (
            pytest.raises(UserError, match="no answer in"),
            submission.through_ray_jobs(address, "a", [], {}),
        ):
            pass


def test_only_new_files_travel_and_a_node_keeps_what_it_fetched(storage, tmp_path):
    first = send(storage, write(tmp_path / "mine", a="one", b="two", twin="two"))
    stored = tmp_path / "storage/files" / first["inputs/a"]
    before = stored.stat().st_ino
    with received(storage, first, "job") as folder:
        assert (folder / "inputs/twin").read_text() == "two"
    second = send(storage, write(tmp_path / "mine", a="one", c="three"))
    assert (len(storage.sizes()), stored.stat().st_ino) == (3, before)
    stored.unlink()
    with received(storage, second, "job") as folder:
        assert {path.name: path.read_text() for path in folder.glob("inputs/*")} == {"a": "one", "c": "three"}
    assert not folder.exists()


def test_a_damaged_file_is_never_used_and_is_sent_again(storage, tmp_path):
    files = write(tmp_path / "mine", a="one")
    index = send(storage, files)
    (storage / "files" / index["inputs/a"]).write(b"eno")
    with pytest.raises(UserError, match="was damaged"), received(storage, index, "job"):
        pass
    with received(storage, send(storage, files), "job") as folder:
        assert (folder / "inputs/a").read_text() == "one"


def test_a_checkpoint_that_cannot_be_stored_spares_the_old_one_and_its_epoch_is_told_later(storage, tmp_path):
    work, obstacle, news = tmp_path / "work", tmp_path / "storage/epoch-2", []

    def tell(*item):
        news.append(item)

    mirror = Mirror(work, storage, tell)

    def train(epoch):
        with reporting(Team(torch.device("cpu")), tell, mirror.update) as team:
            write(work, **{f"epoch-{epoch}": "weights"})
            (work / f"epoch-{epoch - 1}").unlink(missing_ok=True)
            team.report(Status(history=[{"epoch": epoch}]))
        return list(storage.sizes()), news.pop(), news

    assert train(1) == (["epoch-1"], ("epochs", [{"epoch": 1}]), [])
    obstacle.mkdir()
    stored, (_, note), others = train(2)
    assert (stored, others) == (["epoch-1"], [])
    assert note.startswith("Training goes on, and its checkpoints are stored later. The storage cannot")
    obstacle.rmdir()
    assert train(2) == (["epoch-2"], ("epochs", [{"epoch": 2}]), [])
