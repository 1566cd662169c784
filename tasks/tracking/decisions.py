"""What rounds and people have decided, in order of time."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from mlflow.entities import Run

from paragen.tasks.project.folder import Project
from paragen.tasks.servers.launching import without_credentials
from paragen.tasks.tracking.registry import Registry, decisions_about
from paragen.tasks.tracking.run_records import figures_of
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen_core.comparison.gathered import Event
from paragen_core.errors import UserError

FAILED = "failed"
_LONGEST_REASON = 1000


def decisions(tracker: Tracker, runs: Sequence[Run]) -> list[Event]:
    by_id = {run.info.run_id: run for run in runs}
    events = [
        Event(when, what, run.info.run_id, run.info.run_name, str(version.version), reason, figures_of(run))
        for version in Registry(tracker).versions()
        if (run := by_id.get(version.run_id))
        for when, what, reason in decisions_about(version)
    ]
    for info, tags in ((run.info, run.data.tags) for run in runs):
        if tags.get("decision") == FAILED:
            events.append(Event(info.start_time, FAILED, info.run_id, info.run_name, "", tags["reason"], {}))
    return sorted(events, key=lambda event: event.time)


@contextmanager
def recording_failure(project: Project) -> Iterator[None]:
    """A round that fails registers nothing, so it leaves a run for the team to see."""
    try:
        yield
    except Exception as error:
        reason = without_credentials(str(error)) or type(error).__name__
        tags = {"decision": FAILED, "reason": reason[:_LONGEST_REASON]}
        with suppress(UserError), reaching_mlflow():  # MLflow may be what failed
            tracker = Tracker(project)
            run_id = tracker.create_run(f"failed round of {time.strftime('%F %T')}", tags)
            tracker.client.set_terminated(run_id, "FAILED")
        raise
