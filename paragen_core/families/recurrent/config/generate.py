"""Parameters of the generate stage."""

from typing import Literal

from pydantic import field_validator

from paragen_core.families.recurrent.config.decoding import DecodingConfig


class GenerateConfig(DecodingConfig):
    splits: list[Literal["val", "test"]] = ["val"]  # noqa: RUF012  (pydantic copies defaults)
    """The splits that are decoded and scored."""

    @field_validator("splits")
    @classmethod
    def _includes_validation(cls, splits: list[str]) -> list[str]:
        if "val" not in splits or len(set(splits)) < len(splits):
            raise ValueError("must be [val] or [val, test], since runs are compared on validation")
        return splits

    @property
    def decoding(self) -> DecodingConfig:
        return DecodingConfig(**self.model_dump(include=set(DecodingConfig.model_fields)))
