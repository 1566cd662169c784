import shutil
import sqlite3
from contextlib import closing

import pytest
from projects import new_project, new_run

from paragen.tasks.project.liveness import markers
from paragen.tasks.servers.launching import mlflow_database
from paragen.tasks.tracking.lifecycle import running
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker


def with_copies(tracker, run, count):
    """Later runs with the same tags. MLflow would take a minute to make them."""
    ids = [f"{number:032x}" for number in range(count)]
    with closing(sqlite3.connect(mlflow_database(tracker.project))) as database, database:
        for table in ("runs", "tags"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ({"run_uuid": "?", "start_time": "start_time + 1"}.get(c, c) for c in columns)
            copy = f"INSERT INTO {table} SELECT {', '.join(values)} FROM {table} WHERE run_uuid = ?"
            database.executemany(copy, [(new, run.info.run_id) for new in ids])
    return ids


@pytest.mark.parametrize("name", ["my%20work", "what?now"])
def test_a_path_is_not_read_as_a_url(name, tmp_path):
    project = new_project(tmp_path / name)
    tracker = Tracker(project)
    run_id = new_run(tracker).info.run_id
    assert Registry(tracker).register(tracker.client.get_run(run_id)).run_id == run_id
    tracker.client.log_text(run_id, "kept", "note.txt")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert [path.read_text() for path in project.state.rglob("note.txt")] == ["kept"]
    assert (tmp_path / tracker.client.download_artifacts(run_id, "note.txt", tmp_path)).read_text() == "kept"


def test_a_database_that_an_earlier_release_put_outside_the_project_is_found(tmp_path):
    project = new_project(tmp_path / "what?now")
    run_id = new_run(Tracker(project)).info.run_id
    shutil.move(mlflow_database(project), tmp_path / "what")
    Tracker(project)
    with closing(sqlite3.connect(mlflow_database(project))) as database:
        assert database.execute("SELECT run_uuid FROM runs").fetchall() == [(run_id,)]


def test_a_search_gives_every_run_of_a_project(tmp_path):
    tracker = Tracker(new_project(tmp_path))
    oldest = new_run(tracker)
    ids = [*with_copies(tracker, oldest, 1000), oldest.info.run_id]
    assert {run.info.run_id for run in tracker.runs()} == set(ids)


@pytest.mark.parametrize(("error", "status"), [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_run_ends_as_its_work_did(error, status, tmp_path):
    tracker = Tracker(new_project(tmp_path))
    run_id = new_run(tracker).info.run_id
    with pytest.raises(error), running(tracker, run_id):
        raise error
    assert (tracker.client.get_run(run_id).info.status, markers(tracker.project, "mlflow")) == (status, [])
