"""The networks' part of scoring, on the cluster where one is set: the judge, and earlier models."""

from collections.abc import Sequence
from pathlib import Path

from paragen.tasks.project.folder import Project
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item, Prepared
from paragen_core.errors import UserError
from paragen_core.stages.assessing import judged_images


def let_the_judge_look(project: Project, config: EvaluateConfig, items: Sequence[Item]) -> None:
    """Without a cluster, the judge does so when it is first asked."""
    if project.settings.cluster and config.judge and (images := judged_images(items, project.outputs)):
        from paragen.tasks.compute.remote.extraction import judge_on_cluster

        judge_on_cluster(project.settings, config.judge.within(project.root), dict(filter(None, images)))


def paragraphs_by(folder: Path, items: Sequence[Item], project: Project) -> list[str]:
    """A model of precomputed features, which is small, writes on this machine."""
    from paragen_core.comparison.rescoring import paragraphs_of
    from paragen_core.serving.model_folder import encoder_in

    if not (project.settings.cluster and encoder_in(folder)):
        return paragraphs_of(folder, items, project.outputs, project.settings.feature_cache)
    from paragen.tasks.compute.remote.describing import describe_on_cluster

    pictures, paragraphs = Prepared(project.outputs["prepare"]).pictures, []
    images = [(project.root / pictures[item.image_id].path, item.stars) for item in items]
    for outcome in describe_on_cluster(project.settings, folder, images):
        if isinstance(outcome, UserError):
            raise outcome
        paragraphs += outcome.paragraphs
    return paragraphs
