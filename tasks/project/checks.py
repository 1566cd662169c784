"""Mistakes that are found before any long work."""

from paragen.tasks.project.folder import Project
from paragen_core.config.params import Params
from paragen_core.data.prepared import Prepared
from paragen_core.errors import UserError
from paragen_core.evaluation.java import java_command


def check_before_starting(project: Project, params: Params) -> None:
    java_command()
    _ = project.settings
    source = params.prepare.source
    paths = {
        "prepare.source.path": source.path if source.kind == "files" else None,
        "extract.precomputed": params.extract.precomputed,
    }
    for key, path in paths.items():
        if path and not (project.root / path).exists():
            raise UserError(f"{key}: there is no {path}. Correct it, or fetch the data: dvc pull")
    if params.prepare.missing_images == "keep" and not params.extract.precomputed:
        raise UserError(
            "prepare.missing_images=keep needs features for those images. Set extract.precomputed."
        )


def check_against_data(project: Project, params: Params) -> None:
    """What later stages will ask of the prepared data."""
    summary = project.outputs.manifest("prepare").summary
    if "test" in params.generate.splits and summary["images"]["test"] < 2:
        raise UserError(
            "The data has fewer than two test images. Score validation alone: -S 'generate.splits=[val]'"
        )
    if params.pretrain.texts and not set(params.pretrain.texts) & set(summary["training_texts"]):
        raise UserError(
            f"pretrain.texts asks for {' or '.join(params.pretrain.texts)} texts, and the data has none. "
            "Train without transfer: -S 'pretrain.texts=[]'"
        )
    train = params.train
    captions = (
        train.fine_tuning.epochs and train.fine_tuning.reward.critics and train.fine_tuning.critic_captions
    )
    if captions and "caption" not in summary["training_texts"]:
        raise UserError(
            "train.fine_tuning.critic_captions needs one-sentence captions, and the data has none. "
            "Add them, or choose the preset rtt-gan."
        )
    texts = [
        text for text in Prepared(project.outputs["prepare"]).texts("train", [train.texts]) if text.digest
    ]
    if not texts:
        raise UserError(f"train.texts asks for {train.texts}s of training images, and the data has none.")
    if train.model.stars and (unrated := sum(text.stars is None for text in texts)):
        raise UserError(
            f"train.model.stars needs a rating for every text, and {unrated:,} of {len(texts):,} have none. "
            "Add a `stars` column, or set train.model.stars=false."
        )
