"""What is scored: which epochs, by which scores, and which splits."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt

from paragen_core.config.scores import EpochScore
from paragen_core.config.section import Section


def _includes_validation(splits: list[str]) -> list[str]:
    if "val" not in splits or len(set(splits)) < len(splits):
        raise ValueError("must be [val] or [val, test], since runs are compared on validation")
    return splits


Splits = Annotated[list[Literal["val", "test"]], AfterValidator(_includes_validation)]


class SelectionSection(Section):
    scores: list[EpochScore] = Field(["meteor", "cider"], min_length=1)
    """The epoch with the highest mean of these validation scores is kept."""
    every: PositiveInt = 1
    """Validation is decoded and scored after this many epochs, and after the last."""
    images: int | None = Field(None, ge=2)
    """Only this many validation images choose the epoch. `null` takes all."""
