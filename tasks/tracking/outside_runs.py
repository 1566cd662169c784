"""Putting another system's paragraphs on the leaderboard: a run with scores and no model."""

import tempfile
from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.keys import OUTSIDE, PUBLISHED, RESULT_ID
from paragen.tasks.tracking.naming import give_name
from paragen.tasks.tracking.publishing import log_samples, result_metrics
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen.tasks.tracking.validation_pictures import log_validation_pictures
from paragen_core.comparison.exchange import read_validation_paragraphs
from paragen_core.comparison.names import check_name
from paragen_core.evaluation.results import Results
from paragen_core.files import value_digest, write_json
from paragen_core.stages.evaluate import write_evaluation


def add_outside_run(project: Project, predictions: Path, name: str) -> tuple[str, str, Results]:
    """The run's id, its name and its results. Adding the same again gives the same run."""
    check_name(name)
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
        }
        with reaching_mlflow():
            if same := [
                r for r in tracker.runs_tagged(RESULT_ID, tags[RESULT_ID]) if PUBLISHED in r.data.tags
            ]:
                return same[0].info.run_id, same[0].info.run_name, results
            run_id = tracker.create_run(name, tags)
            name = give_name(tracker, run_id, name)
            stored = {"evaluate": recipe.params | {"selection": selection}}
            tracker.log(run_id, result_metrics(results, selection), params=stored)
            tracker.client.log_artifacts(run_id, scratch)
            log_samples(tracker, run_id, folder)
            log_validation_pictures(tracker, run_id, outputs)
            tracker.client.set_terminated(run_id, "FINISHED")
            tracker.log(run_id, tags={PUBLISHED: "true"})
    return run_id, name, results
