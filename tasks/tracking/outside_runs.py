"""Putting another system's paragraphs on the leaderboard: a run with scores and no model."""

import tempfile
from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.model_references import OUTSIDE
from paragen.tasks.tracking.publishing import log_samples, result_metrics
from paragen.tasks.tracking.tracker import PUBLISHED, RESULT_ID, Tracker, reaching_mlflow
from paragen_core.comparison.exchange import read_validation_paragraphs
from paragen_core.errors import UserError
from paragen_core.evaluation.results import Results
from paragen_core.files import value_digest, write_json
from paragen_core.stages.evaluate import write_evaluation


def add_outside_run(project: Project, predictions: Path, name: str) -> tuple[str, Results]:
    """The run's id, and its results. Adding the same again gives the same run."""
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise UserError("--name: give a name of 1 to 200 characters, on one line.")
    outputs, params = project.outputs, project.params()
    texts = read_validation_paragraphs(outputs, predictions)
    selection = params.evaluate.ranking(params.train.selection.scores)
    recipe = outputs.recipe("evaluate", params.evaluate, "prepare", paragraphs=value_digest([name, texts]))
    tracker = Tracker(project)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "evaluate")
        summary = write_evaluation(
            folder, {"val": texts}, outputs, params.evaluate, project.settings.feature_cache
        )
        results = Results.load(folder)
        write_json(Path(scratch, "history.json"), [])
        tags = {
            OUTSIDE: "true",
            RESULT_ID: value_digest([recipe.key, results.scores])[:24],
            "val_version": summary["split_versions"]["val"],
            "code_version.evaluate": recipe.code,
            "mlflow.source.name": "paragen",
        }
        with reaching_mlflow():
            if same := [
                r for r in tracker.runs_tagged(RESULT_ID, tags[RESULT_ID]) if PUBLISHED in r.data.tags
            ]:
                return same[0].info.run_id, results
            run_id: str = tracker.client.create_run(tracker.experiment, tags=tags, run_name=name).info.run_id
            stored = {"evaluate": recipe.params | {"selection": selection}}
            tracker.log(run_id, result_metrics(results, selection), params=stored)
            tracker.client.log_artifacts(run_id, scratch)
            log_samples(tracker, run_id, folder)
            tracker.client.set_terminated(run_id, "FINISHED")
            tracker.log(run_id, tags={PUBLISHED: "true"})
    return run_id, results
