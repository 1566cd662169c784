"""pycocoevalcap's METEOR jar, in one process that is watched and reused."""

import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from pycocoevalcap.meteor import meteor

from paragen_core.arrays import Array
from paragen_core.errors import UserError
from paragen_core.evaluation.java import java_command
from paragen_core.evaluation.paraphrases import table_for

_JAR = Path(meteor.__file__).with_name(meteor.METEOR_JAR)
_OPTIONS = ["-", "-", "-stdio", "-l", "en", "-norm"]


class Meteor:
    """Starts when it is first asked. With a cache, it loads only the paraphrases that the references have."""

    def __init__(self, cache_folder: Path | None = None, patience_seconds: float = 300) -> None:
        self._cache, self._patience = cache_folder, patience_seconds
        self._table_options: list[str | Path] = []
        self._covered: set[str] = set()
        self.process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def statistics(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> Array:
        """METEOR's counts, a row for each tokenised prediction."""
        texts = {text for one_image in references for text in one_image}
        if self._cache and not texts <= self._covered:
            self._stop()
            self._table_options, self._covered = ["-a", table_for(texts, self._cache / "meteor")], texts
        pairs = zip(predictions, references, strict=True)
        return np.array([self._ask(["SCORE", *refs, prediction], 1)[0] for prediction, refs in pairs])

    def scores(self, statistics: Array) -> tuple[Array, float]:
        """The score of each row, and of all rows together, which is not their mean."""
        rows = [" ".join(f"{count:.1f}" for count in row) for row in statistics]
        replies = np.array(self._ask(["EVAL", *rows], len(rows) + 1))[:, 0]
        return replies[:-1], float(replies[-1])

    @staticmethod
    def summable(statistics: Array) -> Array:
        """Rows whose sum scores as the rows do together: METEOR counts no chunk for a perfect match."""
        lengths, chunks, matches = statistics[:, :2], statistics[:, -3], statistics[:, -2:]
        rows = statistics.copy()
        rows[(lengths == matches).all(axis=1) & (chunks == 1), -3] = 0
        return rows

    def _ask(self, fields: Sequence[str], lines: int) -> list[list[float]]:
        request = " ||| ".join(fields) + "\n"
        if replies := self._exchange(request, lines):
            return replies
        self._stop()
        if replies := self._exchange(request, lines):
            return replies
        raise UserError("METEOR's Java process died or hung twice. It needs 2 GB of free memory.")

    def _exchange(self, request: str, lines: int) -> list[list[float]] | None:
        process = self.process = self.process or self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        watchdog = threading.Timer(self._patience, process.kill)
        watchdog.start()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            replies = [process.stdout.readline() for _ in range(lines)]
            if all(reply.endswith("\n") for reply in replies):
                return [[float(number) for number in reply.split()] for reply in replies]
        except (OSError, ValueError):
            pass
        finally:
            watchdog.cancel()
        return None

    def _start(self) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*java_command(), "-Xmx2G", "-jar", _JAR, *_OPTIONS, *self._table_options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def _stop(self) -> None:
        if process := self.process:
            self.process = None
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()
