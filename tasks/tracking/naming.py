"""Starting a training's run, and naming runs."""

import os
from importlib.metadata import version

from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import output_of
from paragen.tasks.tracking.keys import (
    CHAMPION,
    NAME_VARIABLE,
    NAMED,
    PARENT,
    PARENT_VARIABLE,
    PRESET,
    PUBLISHED,
    RUN_NAME,
    TRAINING_KEY,
)
from paragen.tasks.tracking.run_references import ID_IN_A_NAME
from paragen.tasks.tracking.tracker import Tracker, reaching_mlflow
from paragen_core.comparison.names import nearest_preset, recipe_name
from paragen_core.config.family import section_of
from paragen_core.stages.outputs import Recipe


def start_run(tracker: Tracker, training: Recipe) -> str:
    """A run with all that is known before training."""
    outputs, config = tracker.project.outputs, section_of("train", training.params)
    recipes = [*(outputs.manifest(stage).recipe for stage in ("prepare", "extract", "pretrain")), training]
    commit = output_of(tracker.project.home, "git", "rev-parse", "-q", "--verify", "HEAD", check=False)
    tags = {
        TRAINING_KEY: training.key,
        "model": config.model_name,
        "data_version": outputs.manifest("prepare").summary["data_version"],
        "features_version": outputs.manifest("extract").id,
        "paragen_version": version("paragen"),
        "mlflow.source.git.commit": commit,
        **{f"code_version.{recipe.stage}": recipe.code for recipe in recipes},
    }
    if parent := os.environ.get(PARENT_VARIABLE):
        tags[PARENT] = parent
    run_id = tracker.create_run(config.model_name, tags)
    tracker.log(run_id, params={recipe.stage: recipe.params for recipe in recipes})
    name_by_recipe(tracker, run_id)
    if name := os.environ.get(NAME_VARIABLE):
        tracker.log(run_id, tags={RUN_NAME: name})
    return run_id


def name_by_recipe(tracker: Tracker, run_id: str) -> None:
    """From the parameters that it has so far."""
    run = tracker.client.get_run(run_id).data
    condition = f"tags.`{PUBLISHED}` = 'true' and tags.data_version != ''"
    newest = tracker.client.search_runs([tracker.experiment], condition, max_results=20)
    earlier = [one.data for one in newest]
    words = [recipe_name(run.params, [one.params for one in earlier]), run_id[:ID_IN_A_NAME]]
    if earlier and earlier[0].tags["data_version"] != run.tags["data_version"]:
        images = tracker.project.outputs.manifest("prepare").summary["images"]
        words.insert(0, f"images={sum(images.values())}")
    tracker.log(run_id, tags={RUN_NAME: " ".join(words), PRESET: nearest_preset(run.params)})


def give_name(tracker: Tracker, run_id: str, name: str) -> str:
    """A name that is taken gets the beginning of the id after it, so that both runs can be found."""
    taken = {run.info.run_name for run in tracker.runs_tagged(PUBLISHED, "true") if run.info.run_id != run_id}
    if name in {CHAMPION, *taken}:
        name += f" {run_id[:ID_IN_A_NAME]}"
    tracker.log(run_id, tags={RUN_NAME: name, NAMED: "true"})
    return name


@reaching_mlflow()
def final_name(project: Project, run_id: str, wanted: str | None) -> str:
    tracker = Tracker(project)
    return give_name(tracker, run_id, wanted) if wanted else str(tracker.client.get_run(run_id).info.run_name)
