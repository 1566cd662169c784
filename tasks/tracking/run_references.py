"""Finding the run that a user means, by anything that paragen prints for one."""

import re
from collections.abc import Sequence

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from paragen.tasks.tracking.keys import CHAMPION, EXPERIMENT_TAG, GIT_REF, PUBLISHED, RUN_ID, SWEEP_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.sweep_records import outcomes_of, summary_of
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.names import experiment_of
from paragen_core.errors import UserError, some_of

ID_IN_A_NAME = 6
_VERSION = re.compile(r"(?:version |v|models:/(?P<model>[^/@]+)/)(?P<number>\d{1,9})", re.IGNORECASE)
_TRIAL = re.compile(r"(?P<sweep>.+-[0-9a-f]{6})-(?P<number>\d+)(?:-test)?(?P<seed>-seed\d+)?")


def find_runs(tracker: Tracker, reference: str) -> list[Run]:
    """One run, or the seeds of one trial."""
    try:
        if found := RUN_ID.fullmatch(reference):
            return [tracker.client.get_run(found[1])]
    except MlflowException as error:
        raise UserError(f"The run {reference} cannot be read: {error.message}") from error
    registry, runs = Registry(tracker), tracker.runs()
    if reference in (CHAMPION, f"models:/{registry.name}@{CHAMPION}"):
        if not (champion := registry.champion()):
            raise UserError("This project has no champion yet. Choose one with: paragen promote RUN")
        return [tracker.client.get_run(str(champion.run_id))]
    matches = [run for run in runs if run.info.run_name == reference]
    if not matches and (seeds := _of_trial(tracker, runs, reference)):
        return seeds
    matches = matches or _by_other_names(registry, runs, reference) or _by_beginning(runs, reference)
    # A training that failed under the same name is not meant.
    matches = [run for run in matches if PUBLISHED in run.data.tags] or matches
    if not matches:
        raise UserError(f"No run is called {reference!r}. List them with: paragen runs")
    if len(matches) > 1:
        ids = some_of(run.info.run_id[:8] for run in matches)
        raise UserError(f"{len(matches):,} runs match {reference!r}. Give the id of one: {ids}.")
    return matches


def _of_trial(tracker: Tracker, runs: Sequence[Run], reference: str) -> list[Run]:
    if not (asked := _TRIAL.fullmatch(experiment_of(reference) or reference)):
        return []
    trial = f"{asked['sweep']}-{asked['number']}"
    wanted = re.compile(re.escape(trial) + (asked["seed"] or r"(-seed\d+)?"))
    # A sweep has no summary until it ends, and a run that two sweeps share has the later one's tag.
    named = {run.data.tags.get(EXPERIMENT_TAG, ""): run.info.run_id for run in reversed(runs)}
    for run in runs:
        if run.data.tags.get(SWEEP_TAG) == asked["sweep"] and (summary := summary_of(tracker, run)):
            named = {**(own := {o["experiment"]: o["run_id"] for o in outcomes_of(summary)}), **named, **own}
    by_id = {run.info.run_id: run for run in runs}
    return [by_id[run_id] for name, run_id in named.items() if wanted.fullmatch(name) and run_id in by_id]


def _by_other_names(registry: Registry, runs: Sequence[Run], reference: str) -> list[Run]:
    if (asked := _VERSION.fullmatch(reference)) and asked["model"] in (None, registry.name):
        ids = {version.run_id for version in registry.versions() if str(version.version) == asked["number"]}
        return [run for run in runs if run.info.run_id in ids]
    return [run for run in runs if reference in map(run.data.tags.get, (GIT_REF, EXPERIMENT_TAG))]


def _by_beginning(runs: Sequence[Run], reference: str) -> list[Run]:
    """Of its id, which ends a name that it may have had before, or of its name."""
    prefix = reference.rpartition(" ")[2]
    by_id = [run for run in runs if len(prefix) >= ID_IN_A_NAME and run.info.run_id.startswith(prefix)]
    return by_id or [run for run in runs if run.info.run_name.startswith(f"{reference} ")]


def finished_run(tracker: Tracker, reference: str) -> Run:
    """A sweep stands for its winner, and a trial for its first seed."""
    run = find_runs(tracker, reference)[0]
    if (summary := summary_of(tracker, run)) and summary["best"]:
        run = tracker.client.get_run(summary["best"]["runs"][0]["run_id"])
    check_is_finished(run)
    return run


def check_is_finished(run: Run) -> None:
    if PUBLISHED not in run.data.tags:
        raise UserError(f"The run {run.info.run_name} has no model and no scores. Choose a finished run.")
