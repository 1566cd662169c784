"""What training adds to the base model, and its files."""

from pathlib import Path
from typing import Self

import pydantic
from torch import Tensor

from paragen_core.families.pretrained.base_model import BaseModel
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.train import ModelConfig
from paragen_core.features.hub import model_files
from paragen_core.features.spec import EncoderSpec
from paragen_core.files import read_json, write_json
from paragen_core.tensor_files import load_tensors, save_tensors

_SETTINGS, _WEIGHTS = "tuning.json", "weights.safetensors"


class Tuning(pydantic.BaseModel, frozen=True):
    model: ModelConfig
    trained: bool = False
    usual_stars: int = 5
    favoured_words: int = 60
    """An untrained model would go on for several times as long."""
    english: bool = True
    trust: float = 1.0
    """How much the expectations count, from 0 to 1."""

    def prompt(self, stars: int | None) -> str:
        if not self.model.stars:
            return self.model.prompt
        return self.model.rating_prompt.replace("{stars}", str(stars or self.usual_stars))

    def save(self, folder: Path, weights: dict[str, Tensor]) -> None:
        write_json(folder / _SETTINGS, self.model_dump())
        if self.trained:
            save_tensors(folder / _WEIGHTS, weights)

    @classmethod
    def load(cls, folder: Path) -> tuple[Self, dict[str, Tensor]]:
        tuning = cls.model_validate(read_json(folder / _SETTINGS))
        return tuning, load_tensors(folder / _WEIGHTS) if tuning.trained else {}


def base_of(encoder: EncoderSpec | None) -> BaseModel:
    assert encoder
    config = encoder.config
    assert isinstance(config, ExtractConfig)
    return BaseModel(
        model_files(config.model, config.revision, "extract.model", config.network_files)[0], config
    )
