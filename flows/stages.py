"""One flow for each DVC stage. Each imports its own work, so that no stage pays for another's."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from prefect import Flow, flow

from paragen.tasks.compute.following import followed_alone, following, work_folder
from paragen.tasks.project.checks import check_against_data, say_how_long
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.flow_runs import LABEL_VARIABLE, run_despite_outage
from paragen.tasks.versioning.stages import has_journal
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.config.family_sections import ExtractSection, GenerateSection, PretrainSection, TrainSection
from paragen_core.config.prepare import PrepareConfig
from paragen_core.errors import UserError
from paragen_core.progress import log


@flow(name="prepare", persist_result=False)
def prepare_flow(config: PrepareConfig) -> None:
    from paragen_core.stages.prepare import prepare

    project = Project.find()
    prepare(config, project.outputs, project.settings.threads)


@flow(name="extract", persist_result=False)
def extract_flow(config: ExtractSection) -> None:
    from paragen_core.stages.extract import extract

    project = Project.find()
    if not project.settings.cluster:
        say_how_long(project, project.params())
    elif not config.imported:
        from paragen.tasks.compute.remote.extraction import extract_on_cluster

        extract_on_cluster(project.settings, config, project.outputs)
    extract(config, project.outputs, project.settings.feature_cache)


@flow(name="pretrain", persist_result=False)
def pretrain_flow(config: PretrainSection, shape: dict[str, Any]) -> None:
    from paragen_core.stages.pretrain import pretrain, pretrain_recipe

    project = Project.find()
    recipe = pretrain_recipe(config, shape, project.outputs)
    if not config.is_wanted:
        log.info("  nothing is pretrained")
        project.outputs.seal(recipe, {})
        return
    with work_folder(project, recipe) as work:
        if project.settings.cluster:
            from paragen.tasks.compute.remote.training import train_on_cluster

            log.info("  on the cluster")
            with following({}) as hear:
                alone = project.settings.model_copy(update={"workers": 1})
                train_on_cluster(alone, recipe, project.outputs, work, hear, shape)
        else:
            with followed_alone() as team:
                pretrain(config, shape, project.outputs, work, team)


@flow(name="train", persist_result=False)
def train_flow(config: TrainSection) -> None:
    from paragen.tasks.compute.training import train_and_track

    train_and_track(Project.find(), config)


@flow(name="generate", persist_result=False)
def generate_flow(config: GenerateSection) -> None:
    from paragen_core.stages.generate import generate

    project = Project.find()
    if project.settings.cluster:
        from paragen.tasks.compute.remote.generation import write_on_cluster

        generate(config, project.outputs, partial(write_on_cluster, project.settings))
    else:
        generate(config, project.outputs)


@flow(name="evaluate", persist_result=False)
def evaluate_flow(config: EvaluateConfig) -> None:
    from paragen.tasks.compute.scoring import let_the_judge_look
    from paragen_core.data.prepared import Prepared
    from paragen_core.stages.evaluate import evaluate

    project = Project.find()
    if project.settings.cluster:
        for split in project.outputs.manifest("generate").summary["splits"]:
            let_the_judge_look(project, config, Prepared(project.outputs["prepare"]).items(split))
    evaluate(config, project.outputs, project.settings.feature_cache)
    # `paragen run` publishes afterwards. Under plain DVC, nothing comes after this stage.
    if not has_journal():
        from paragen.tasks.tracking.publishing import publish

        try:
            publish(project)
        except UserError as error:
            log.info(str(error))


_FLOWS: dict[str, Flow[..., Any]] = {
    stage.name: stage
    for stage in (prepare_flow, extract_flow, pretrain_flow, train_flow, generate_flow, evaluate_flow)
}


def import_work(project: Project, stage: str) -> None:
    """What the stage's own process will need, and the next trial's again."""
    params, settings = project.params(), project.settings
    config, modules = getattr(params, stage), [f"paragen_core.stages.{stage}"]
    if implementation := getattr(config, "implementation", None):
        modules.append(implementation.partition(":")[0])
    if stage == "pretrain" and not config.is_wanted:
        modules = []
    elif stage == "train":
        from paragen.tasks.compute.training import import_ray

        import_ray(settings)
        # torch imports its compiler with the first optimiser, and MLflow its database with the first client.
        modules = [] if settings.workers else [*modules, "torch._dynamo"]
        modules.append("mlflow.store.tracking.sqlalchemy_store")
    elif stage == "evaluate":
        modules.append("textblob.en")
        if config.judge and params.prepare.source.kind != "scenes":
            modules += ["paragen_core.evaluation.judge.judge", "transformers.models.owlvit.modeling_owlvit"]
    # A fork cannot use a GPU that its parent has asked about, as libraries built on torch may when imported.
    if any(list(Path("/dev").glob(driver)) for driver in ("nvidia*", "dxg", "kfd")):
        modules = ["torch"]
    for module in modules:
        import_module(module)


def run_stage(project: Project, stage: str) -> None:
    params = project.params()
    parameters = {"config": getattr(params, stage)}
    if stage == "pretrain":
        parameters["shape"] = params.train.pretrain_inputs
    if stage != "prepare":
        check_against_data(project, params)
    run_despite_outage(project, _FLOWS[stage], os.environ.get(LABEL_VARIABLE, project.name), **parameters)
