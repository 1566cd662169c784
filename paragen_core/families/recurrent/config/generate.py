"""Parameters of the generate stage."""

from paragen_core.config.family_sections import GenerateSection
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.train import TrainConfig

_TEXTS_NEEDED = {"captions": "caption", "afresh": "caption", "phrases": "phrase", "template": "phrase"}


class GenerateConfig(DecodingConfig, GenerateSection):
    implementation = "paragen_core.families.recurrent.decoding.writer:RecurrentWriter"

    kind: str = "recurrent"
    """The family of models. A preset sets it."""

    @property
    def decoding(self) -> DecodingConfig:
        return DecodingConfig(**self.model_dump(include=set(DecodingConfig.model_fields)))

    def check_fits(self, train: TrainConfig) -> None:
        for key, decoding in (("train.selection", train.selection), ("generate", self)):
            needed = _TEXTS_NEEDED.get(decoding.method)
            if needed and needed != train.texts:
                raise ValueError(f"{key}.method={decoding.method} needs train.texts={needed}")
            if decoding.uses_model and not train.epochs:
                raise ValueError(f"{key}.method={decoding.method} needs a trained model; raise train.epochs")
