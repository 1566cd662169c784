"""Parameters of the evaluate stage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from paragen_core.config.scores import EpochScore
from paragen_core.config.section import Section, inside

RankingScore = EpochScore | Literal["fidelity", "supported", "colour_agreement", "object_recall"]


class JudgeConfig(Section):
    detector: str = "google/owlvit-base-patch32"
    """An OWL-ViT detector, which looks for each thing that a paragraph names: a hub name, or a folder.
    DVC notices changes to a folder only inside data/."""
    revision: str = "main"
    """Its branch, tag or commit on the hub."""
    least_presence: float = Field(0.018, ge=0, le=1)
    """A thing is borne out from this confidence of the detector. The default suits the default detector."""
    least_colour: float = Field(0.04, ge=0, le=1)
    """A colour is borne out from this probability, among eleven basic colours."""

    def within(self, root: Path) -> Self:
        """With a folder of the project at `root` named so that it is found from anywhere."""
        folder = root / self.detector
        return self.model_copy(update={"detector": str(folder)}) if folder.is_dir() else self


class EvaluateConfig(Section):
    seed: NonNegativeInt = 0
    """Seeds the bootstrap and the controls."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap resamples of the images, for the 95% intervals."""
    selection: Annotated[list[RankingScore], Field(min_length=1)] | None = None
    """The mean of these validation scores ranks runs, sweep trials and champions. `null`, as in a project
    that lacks this key, means `train.selection.scores`."""
    judge: JudgeConfig | None = JudgeConfig()
    """What decides `supported`. `null` judges nothing. The generated scenes are judged by their own facts."""
    objects: Annotated[str, inside("data")] | None = None
    """People's labels of the objects in the images, for CHAIR: COCO instances, a JSON map from image to
    names, or a table with a column `objects`."""
    synonyms: Annotated[str, inside("data")] | None = None
    """Other words for those objects: a line for each, with its name first and commas between."""

    @model_validator(mode="after")
    def _has_its_labels(self) -> Self:
        if not self.objects and (self.synonyms or "object_recall" in (self.selection or ())):
            raise ValueError("synonyms and object_recall need labels; set evaluate.objects")
        return self

    def ranking(self, epoch_scores: Sequence[str]) -> list[str]:
        """The scores that rank runs, given `train.selection.scores`."""
        return list(self.selection or epoch_scores)


NEW_PROJECTS = EvaluateConfig(selection=["fidelity"])
