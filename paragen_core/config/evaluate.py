"""Parameters of the evaluate stage."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from paragen_core.config.scores import EpochScore
from paragen_core.config.section import Section, inside

RankingScore = EpochScore | Literal["fidelity", "supported", "colour_agreement", "object_recall"]


class JudgeConfig(Section):
    detector: str = "google/owlvit-base-patch32"
    """An OWL-ViT detector: a hub name or a folder. It looks for each thing that a paragraph names."""
    detector_revision: str = "main"
    """Its branch, tag or commit on the hub."""
    matcher: str = "google/siglip2-base-patch16-224"
    """A SigLIP model: a hub name or a folder. It compares a claim with the image and the detector's box."""
    matcher_revision: str = "main"
    """Its branch, tag or commit on the hub."""


class EvaluateConfig(Section):
    seed: NonNegativeInt = 0
    """Seeds the bootstrap and the controls."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap resamples of the images, for the 95% intervals."""
    selection: Annotated[list[RankingScore], Field(min_length=1)] | None = None
    """The mean of these validation scores ranks runs, sweep trials and champions. `null`, as in a project
    that lacks this key, means `train.selection.scores`."""
    judge: JudgeConfig | None = JudgeConfig()
    """The models behind `supported`. `null` judges nothing. The generated scenes need no judge."""
    objects: Annotated[str, inside("data")] | None = None
    """People's labels of the objects in the images, for CHAIR: COCO instances, a JSON map from image to
    names, or a table with a column `objects`."""
    synonyms: Annotated[str, inside("data")] | None = None
    """Other words for those objects: a line for each, with its name first and commas between."""

    def ranking(self, epoch_scores: Sequence[str]) -> list[str]:
        """The scores that rank runs, given `train.selection.scores`."""
        return list(self.selection or epoch_scores)


NEW_PROJECTS = EvaluateConfig(selection=["fidelity"])
