"""The parts of cluster work that need no cluster."""

import pytest
from stack import wait_for

from paragen.tasks.compute.remote.node_checks import mismatches
from paragen.tasks.compute.remote.order import answer, answers
from paragen.tasks.compute.remote.shipping import received, send
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.training_worker import CHECKPOINTS, mirroring
from paragen.tasks.project.settings import read_settings
from paragen_core.errors import UserError
from paragen_core.training.status import STATUS_FILE, Status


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


def test_answers_are_found_in_a_log_that_is_still_being_written(capsys):
    answer("note", "two\nlines")
    line = capsys.readouterr().out
    assert answers(f"Ray's chatter\n{line}{line[:-5]}") == [("note", "two\nlines")]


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


def test_a_mirror_that_cannot_store_a_checkpoint_keeps_the_old_one_and_reports_no_new_epoch(
    storage, tmp_path
):
    work, obstacle = tmp_path / "work", tmp_path / "storage" / CHECKPOINTS / "epoch-2"
    write(work)
    with mirroring(work, storage):
        write(work, **{"epoch-1": "first"})
        Status(step=1).save(work)
        wait_for((storage / STATUS_FILE).read)
    obstacle.mkdir()
    with mirroring(work, storage):
        write(work, **{"epoch-2": "second"})
        (work / "epoch-1").unlink()
        Status(step=2).save(work)
    assert (list((storage / CHECKPOINTS).sizes()), Status.load(tmp_path / "storage").step) == (["epoch-1"], 1)
