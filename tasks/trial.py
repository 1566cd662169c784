"""The task that runs one set of parameters in a workspace, as a DVC experiment and an MLflow run."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from optuna import TrialPruned

from paragen.tasks.defining import task
from paragen.tasks.pipeline import headline, publish_result
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.flow_runs import as_parent, close_dead_flow_runs
from paragen.tasks.servers.outcomes import concluded
from paragen.tasks.sweeps.trials import Outcome
from paragen.tasks.tracking.tracker import reaching_mlflow
from paragen.tasks.versioning.stages import run_stages
from paragen.tasks.versioning.workspaces import save_experiment
from paragen_core.config.params import Document, write_document, write_out_in_full
from paragen_core.evaluation.results import Results
from paragen_core.training.status import Epoch

_RECORDING = threading.Lock()


@task("trial", "{title}")
def run_trial(
    title: str,
    workspace: Project,
    document: Document,
    log_file: Path,
    variables: Mapping[str, str],
    watch: Callable[[Sequence[Epoch]], None],
) -> Outcome | None:
    """None if `watch` pruned it. The experiment is named as the log is."""
    write_out_in_full(document)
    write_document(workspace.root / "params.yaml", document)
    try:
        with log_file.open("w") as log:
            stages = run_stages(workspace, {**variables, **as_parent(title)}, log=log, watch=watch)
    except TrialPruned:
        close_dead_flow_runs(workspace)
        return concluded(None, "Its validation score was below the median.", "Pruned")
    name = log_file.stem
    with _RECORDING, reaching_mlflow():
        commit, run_id = save_experiment(workspace, name), publish_result(workspace)
    scores = Results.load(workspace.outputs["evaluate"]).scores
    return concluded(Outcome(name, commit, run_id, stages, scores), headline(workspace))
