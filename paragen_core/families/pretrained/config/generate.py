"""Parameters of the generate stage."""

from pydantic import Field, PositiveFloat

from paragen_core.config.family_sections import GenerateSection
from paragen_core.families.pretrained.config.decoding import DecodingConfig


class ChoosingConfig(DecodingConfig):
    candidates: int = Field(4, ge=1, le=64)
    """Each sentence is the best of this many. 1 is plain decoding."""
    candidate_temperature: PositiveFloat = 0.7
    """Of the candidates after the first."""
    checked: bool = True
    """Ask the untrained model about each thing, colour and count that a candidate names, and refuse it if
    the image does not bear them out. Only for English, and not for a model that reads stars."""


class GenerateConfig(ChoosingConfig, GenerateSection):
    implementation = "paragen_core.families.pretrained.writer:CheckedWriter"

    kind: str = "pretrained"
    """The family of models. A preset sets it."""

    @property
    def decoding(self) -> ChoosingConfig:
        return ChoosingConfig(**self.model_dump(include=set(ChoosingConfig.model_fields)))
