"""What is gathered for a comparison: the runs, those that it leaves out, and the decisions so far."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from paragen_core.comparison.runs import RunRecord
from paragen_core.evaluation.results import Figures

OTHER_DATA = "scored on other validation data"


@dataclass(frozen=True)
class LeftOut:
    id: str
    name: str
    started: int
    why: str
    """In a few words, the same for all runs of its kind."""
    detail: str = ""
    is_champion: bool = False


@dataclass(frozen=True)
class Event:
    """A model became the champion, or a round refused it, or failed."""

    time: int
    """In milliseconds since 1970."""
    what: str
    run_id: str
    name: str
    version: str
    reason: str
    figures: Figures
    """On the validation data of its own time."""


@dataclass(frozen=True)
class Comparison:
    records: Sequence[RunRecord]
    left_out: Sequence[LeftOut] = ()
    events: Sequence[Event] = ()
    """Oldest first."""
    notes: Sequence[str] = ()

    @property
    def what_is_left_out(self) -> str:
        kinds = Counter(run.why for run in self.left_out)
        champion = next((run.why for run in self.left_out if run.is_champion), None)
        parts = [
            f"{count:,} run{'s' * (count > 1)} {why}{' (with the champion)' * (why == champion)}"
            for why, count in kinds.items()
        ]
        remedy = " To score older runs on today's data: paragen report --rescore" * (OTHER_DATA in kinds)
        return f"Left out: {'; '.join(parts)}.{remedy}"
