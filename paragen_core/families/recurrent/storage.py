"""A model and its vocabulary on disk. Nothing is pickled."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.files import read_json, reading, write_json
from paragen_core.text.vocabulary import Vocabulary


class _Architecture(BaseModel):
    model: ModelConfig
    feature_size: int


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    """A copy on the CPU, which later training leaves alone."""
    return {name: weight.detach().to("cpu", copy=True) for name, weight in module.state_dict().items()}


def save_weights(folder: Path, module: nn.Module) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights_of(module), folder / "weights.safetensors")


def load_weights(folder: Path) -> dict[str, Tensor]:
    return load_tensors(folder / "weights.safetensors")


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        with reading(path):
            return load_file(path)
    except SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Copy or pull it again.") from error


def save_model(folder: Path, model: Generator, vocabulary: Vocabulary) -> None:
    save_weights(folder, model)
    vocabulary.save(folder)
    architecture = _Architecture(model=model.config, feature_size=model.feature_size)
    write_json(folder / "architecture.json", architecture.model_dump())


def load_model(folder: Path, device: torch.device) -> tuple[Generator, Vocabulary]:
    vocabulary = Vocabulary.load(folder)
    architecture = _Architecture.model_validate(read_json(folder / "architecture.json"))
    model = build_model(architecture.model, architecture.feature_size, len(vocabulary))
    model.load_state_dict(load_weights(folder))
    return model.to(device).eval(), vocabulary
