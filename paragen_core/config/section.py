"""The base of every part of params.yaml."""

from pathlib import PurePosixPath
from typing import Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Precision = Literal["float32", "bfloat16"]


class Section(BaseModel):
    """Frozen and strict, so that a misspelt key or a quoted number is refused, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def inside(folder: str) -> AfterValidator:
    """DVC notices changes only below the folders that dvc.yaml names."""

    def check(path: str) -> str:
        parts = PurePosixPath(path).parts
        if parts[:1] != (folder,) or ".." in parts:
            raise ValueError(f"must lie inside {folder}/, the folder that DVC watches for changes")
        return path

    return AfterValidator(check)
