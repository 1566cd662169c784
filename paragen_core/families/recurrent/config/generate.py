"""Parameters of the generate stage."""

from paragen_core.config.family_sections import GenerateSection
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.train import TrainConfig


class GenerateConfig(DecodingConfig, GenerateSection):
    implementation = "paragen_core.families.recurrent.decoding.writer:RecurrentWriter"

    kind: str = "recurrent"
    """The family of models. A preset sets it."""

    @property
    def decoding(self) -> DecodingConfig:
        return DecodingConfig(**self.model_dump(include=set(DecodingConfig.model_fields)))

    def check_fits(self, train: TrainConfig) -> None:
        for key, decoding in (("train.selection", train.selection), ("generate", self)):
            needed = {"captions": "caption", "phrases": "phrase", "template": "phrase"}.get(decoding.method)
            if needed and needed != train.texts:
                raise ValueError(f"{key}.method={decoding.method} needs train.texts={needed}")
            if decoding.uses_model and not train.epochs:
                raise ValueError(f"{key}.method={decoding.method} needs a trained model; raise train.epochs")
