"""The four sections of params.yaml that each family of models defines for itself."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from paragen_core.config.schedule import Schedule
from paragen_core.config.section import Section
from paragen_core.config.selection import SelectionSection, Splits
from paragen_core.errors import UserError


@dataclass(frozen=True)
class TrainingTexts:
    """How many the prepared data has, by kind of text."""

    present: Mapping[str, int]
    with_image: Mapping[str, int]
    unrated: Mapping[str, int]
    """Of those with an image."""

    def need_ratings(self, kind: str, key: str) -> None:
        if unrated := self.unrated.get(kind):
            raise UserError(
                f"{key} needs a rating for every text, and {unrated:,} of {self.with_image[kind]:,} have "
                f"none. Add a `stars` column, or set {key}=false."
            )


class FamilySection(Section):
    kind: str
    """The family of models. A preset sets it."""
    implementation: ClassVar[str | None] = None
    """`module:name` of the code that the stage runs. It is part of that stage's code version."""

    @classmethod
    def code(cls) -> Any:
        assert cls.implementation
        return pkgutil.resolve_name(cls.implementation)

    def check_against(self, texts: TrainingTexts) -> None:
        """Raises a UserError if the data lacks what this section asks for."""


class ExtractSection(FamilySection):
    """Its code is an `Encoder`."""

    network_files: ClassVar[tuple[str, ...]] = ()
    """Patterns of the files that its pretrained networks need."""

    @property
    def network_keys(self) -> Mapping[str, tuple[str, str]]:
        """For each pretrained network, by role: the keys of its name and of its revision."""
        return {}

    @property
    def imported(self) -> str | None:
        """The path of features that the user brings, in place of an encoder."""
        return None

    def canonical(self) -> dict[str, Any]:
        """What decides an image's features, beside the networks' weights."""
        return self.model_dump()

    @classmethod
    def migrated(cls, stored: Mapping[str, Any]) -> Mapping[str, Any]:
        """The values of an encoder that an earlier release stored, as they must read today."""
        return stored


class PretrainSection(FamilySection):
    """Its code takes this section, `pretrain_inputs`, the prepared data and two folders: result and work."""

    @property
    def is_wanted(self) -> bool:
        return False


class TrainSection(Schedule, FamilySection):
    """Its code takes this section and the `Inputs`, and gives a `Training`."""

    selection: SelectionSection = SelectionSection()
    uses_networks: ClassVar[bool] = False
    """Whether its code loads the encoder's pretrained networks, which a cluster's nodes are then sent."""

    @property
    def model_name(self) -> str:
        """For a model of this build, whatever its size."""
        return self.kind

    @property
    def reads_stars(self) -> bool:
        return False

    @property
    def pretrain_inputs(self) -> dict[str, Any]:
        """Those of its values that the pretrain stage must know."""
        return {}

    def canonical(self) -> dict[str, Any]:
        """Equal for values that give the same training."""
        return self.model_dump()

    def is_candidate(self, epoch: int) -> bool:
        """Whether this epoch is scored, and so may be the one that is kept."""
        return epoch == self.last_epoch or epoch % self.selection.every == 0


class GenerateSection(FamilySection):
    """Its code is a `Writer`."""

    max_sentences: int = Field(6, ge=1, le=100)
    """S_max: the most sentences that are written."""
    splits: Splits = ["val"]  # noqa: RUF012  (pydantic copies defaults)
    """The splits that are decoded and scored."""

    def check_fits(self, train: Any) -> None:
        """Raises a ValueError if the model that this family's `train` gives cannot write like this."""
