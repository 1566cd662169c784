"""The life of an MLflow run that a process works on: a training's, or a sweep's."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from paragen.tasks.project.liveness import alive, close_later
from paragen.tasks.tracking.tracker import Tracker, TrackingError, reaching_mlflow


@contextmanager
def running(tracker: Tracker, run_id: str) -> Iterator[None]:
    """After a kill, or an end that MLflow was not there to hear of, a later command closes the run."""
    ending, is_closed = "KILLED", False
    try:
        with alive(tracker.project, "mlflow", run_id):
            with reaching_mlflow():
                tracker.client.update_run(run_id, status="RUNNING")
            try:
                yield
                ending = "FINISHED"
            except Exception:
                ending = "FAILED"
                raise
            finally:
                with suppress(TrackingError), reaching_mlflow():
                    tracker.client.set_terminated(run_id, ending)
                    is_closed = True
    finally:
        if not is_closed:
            close_later(tracker.project, "mlflow", run_id, ending)
