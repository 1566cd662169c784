"""Running the train stage on its workers, while this process reports on it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from paragen.tasks.compute.following import Listeners, following, work_folder
from paragen.tasks.compute.local_cluster import import_for_local_cluster, local_cluster
from paragen.tasks.project.folder import Project
from paragen.tasks.project.full_disk import naming_a_full_disk
from paragen.tasks.project.settings import Settings
from paragen.tasks.servers.launching import without_credentials
from paragen.tasks.tracking.live_run import LiveRun
from paragen.tasks.versioning.stages import note_in_journal
from paragen_core.config.family_sections import TrainSection
from paragen_core.progress import log
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.training.reporting import Tell, reporting

if TYPE_CHECKING:
    from paragen_core.training.team import Team


def _job(
    config: TrainSection, recipe: Recipe, outputs: Outputs, work: Path, cache_folder: Path
) -> Callable[["Team", Tell], None]:
    """A closure travels by value, so only the workers pay for importing torch."""

    def job(team: "Team", tell: Tell) -> None:
        from paragen_core.stages.train import train

        with naming_a_full_disk(work), reporting(team, tell) as heard:
            train(config, recipe, outputs, work, heard, cache_folder)

    return job


def import_ray(settings: Settings) -> None:
    if settings.workers and not settings.cluster:
        import_for_local_cluster("paragen.tasks.compute.workers")


def train_and_track(project: Project, config: TrainSection) -> None:
    outputs, workers = project.outputs, project.settings.workers
    recipe = outputs.recipe("train", config, "prepare", "extract", "pretrain")
    with work_folder(project, recipe) as work, LiveRun(project, recipe) as run:
        job = _job(config, recipe, outputs, work, project.settings.feature_cache)

        listeners: Listeners = {
            "a sweep's pruner": lambda history: note_in_journal(history=history),
            "MLflow": run.forward,
        }
        team = f"{workers} worker{'s' * (workers > 1)}"
        if cluster := project.settings.cluster:
            from paragen.tasks.compute.remote.training import train_on_cluster

            log.info(f"  on Ray Train, with {team} at {without_credentials(cluster)}")
            with following(listeners) as hear:
                train_on_cluster(project.settings, recipe, outputs, work, hear)
        elif workers:
            log.info(f"  on Ray Train, with {team}")
            with local_cluster(), following(listeners) as hear:
                from paragen.tasks.compute.nodes import Crew, has_gpus
                from paragen.tasks.compute.workers import run_on_workers

                gpu = has_gpus(lambda note: hear("note", note))
                run_on_workers(job, Crew(workers, project.settings.threads, gpu), hear)
        else:
            import torch

            from paragen_core.devices import best_device
            from paragen_core.training.team import Team

            torch.set_num_threads(project.settings.threads)
            with following(listeners) as hear:
                job(Team(best_device()), hear)
    summary = outputs.manifest("train").summary
    cut = summary.get("words_cut_percent")
    limits = f"; the length limits cut {cut:.1f}% of the training words" if cut else ""
    log.info(f"  kept epoch {summary['best_epoch']}{limits}")
