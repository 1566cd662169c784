"""Each person's choices between two runs' paragraphs, in a database of the project's."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

Pair = tuple[str, str]
"""Two runs' ids, in order."""
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS votes (
        voter TEXT NOT NULL COLLATE NOCASE, first TEXT NOT NULL, second TEXT NOT NULL, image TEXT NOT NULL,
        winner TEXT, time REAL NOT NULL, PRIMARY KEY (voter, first, second, image)
    )
"""
_OF_VOTER = "voter = ? AND first = ? AND second = ?"


@dataclass(frozen=True)
class Vote:
    voter: str
    first: str
    second: str
    image: str
    winner: str | None
    """A run's id, or None for a tie."""


class Votes:
    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as connection, connection:
            connection.execute(_SCHEMA)
            yield connection

    def cast(self, vote: Vote) -> None:
        """It replaces the voter's earlier one on that image."""
        with self._database() as database:
            database.execute("REPLACE INTO votes VALUES (?, ?, ?, ?, ?, ?)", (*astuple(vote), time.time()))

    def take_back(self, voter: str, pair: Pair) -> None:
        """The voter's last vote on this pair."""
        with self._database() as database:
            last = f"SELECT max(rowid) FROM votes WHERE {_OF_VOTER}"
            database.execute(f"DELETE FROM votes WHERE rowid = ({last})", (voter, *pair))

    def judged(self, voter: str, pair: Pair) -> set[str]:
        with self._database() as database:
            rows = database.execute(f"SELECT image FROM votes WHERE {_OF_VOTER}", (voter, *pair))
            return {image for (image,) in rows}

    def all(self) -> list[Vote]:
        with self._database() as database:
            rows = database.execute("SELECT voter, first, second, image, winner FROM votes ORDER BY rowid")
            return [Vote(*row) for row in rows]
