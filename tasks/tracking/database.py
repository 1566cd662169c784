"""What must be done to the project's own MLflow database behind MLflow's back."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import make_url

from paragen.tasks.servers.launching import THROUGH_SERVER

_PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
]


def follow_move(database: Path, location: str, new: str) -> None:
    """MLflow stores where artifacts lie as absolute paths, and has no call that changes one.

    An experiment that a teammate began through the server has a folder of its own within the artifacts.
    """
    root = re.match(rf"{THROUGH_SERVER}|.*/\.paragen/artifacts", location)
    if (old := root[0] if root else location) == new:
        return
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in _PATH_COLUMNS:
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))


def fetch_stray(database: Path, artifacts: str) -> None:
    """Up to 0.2.0 the path was read as a URL, so one with `%20` or `?` put the database elsewhere.

    It is copied, since other projects may share it. Opening it with MLflow would write to it.
    """
    stray = Path(make_url(f"sqlite:///{database}").database or database)
    if database.exists() or not stray.is_file():
        return
    with closing(sqlite3.connect(stray)) as source, suppress(sqlite3.DatabaseError):
        if source.execute("SELECT 1 FROM experiments WHERE artifact_location = ?", [artifacts]).fetchone():
            with closing(sqlite3.connect(database)) as target:
                source.backup(target)
