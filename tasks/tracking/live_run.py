"""The MLflow run that follows a training while it lasts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.keys import TRAINING_ID, TRAINING_KEY
from paragen.tasks.tracking.lifecycle import running
from paragen.tasks.tracking.naming import start_run
from paragen.tasks.tracking.tracker import Tracker, TrackingError, reaching_mlflow
from paragen_core.progress import log
from paragen_core.stages.outputs import Recipe
from paragen_core.training.status import Epoch


class LiveRun(ExitStack):
    """MLflow being down costs nothing but the live view: results are published from files afterwards."""

    def __init__(self, project: Project, training: Recipe) -> None:
        super().__init__()
        self._project, self._training = project, training
        self._open: tuple[Tracker, str] | None = None
        self._has_warned = False

    def __enter__(self) -> LiveRun:
        self.forward([])
        return self

    def forward(self, history: Sequence[Epoch]) -> None:
        with self._tolerating_outage():
            self._open = self._open or self._resume_or_start()
            self._open[0].log_history(self._open[1], history)

    def _resume_or_start(self) -> tuple[Tracker, str]:
        tracker = Tracker(self._project)
        runs = tracker.runs_tagged(TRAINING_KEY, self._training.key)
        unfinished = [run.info.run_id for run in runs if TRAINING_ID not in run.data.tags]
        run_id = unfinished[0] if unfinished else start_run(tracker, self._training)
        self.enter_context(running(tracker, run_id))
        self.enter_context(self._naming_the_training(tracker, run_id))
        return tracker, run_id

    @contextmanager
    def _naming_the_training(self, tracker: Tracker, run_id: str) -> Iterator[None]:
        yield
        self._has_warned = True  # training is over, and publishing will name an outage that lasts
        with self._tolerating_outage():
            tracker.log(run_id, tags={TRAINING_ID: self._project.outputs.manifest("train").id})

    @contextmanager
    def _tolerating_outage(self) -> Iterator[None]:
        try:
            with reaching_mlflow():
                yield
        except TrackingError as error:
            if not self._has_warned:
                log.info(f"  Training goes on, and is published afterwards. {error}")
            self._has_warned = True
