"""A model and its vocabulary on disk. Nothing is pickled."""

from pathlib import Path

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.files import read_json, write_json
from paragen_core.tensor_files import DamagedFileError, load_tensors, save_tensors
from paragen_core.text.vocabulary import Vocabulary

WEIGHTS_FILE = "weights.safetensors"


class _Architecture(BaseModel):
    model: ModelConfig
    feature_size: int


def save_weights(folder: Path, module: nn.Module) -> None:
    save_tensors(folder / WEIGHTS_FILE, {name: t.clone() for name, t in module.state_dict().items()})


def load_weights(folder: Path) -> dict[str, Tensor]:
    weights = load_tensors(folder / WEIGHTS_FILE)
    # Files of the first releases have no checksum, but no sound matrix has a row of zeros.
    if blank := [name for name, w in weights.items() if w.dim() == 2 and not w.any(dim=1).all()]:
        raise DamagedFileError(
            f"{folder / WEIGHTS_FILE} is damaged ({blank[0]} is blank). Copy or pull it again."
        )
    return weights


def save_model(folder: Path, model: Generator, vocabulary: Vocabulary) -> None:
    save_weights(folder, model)
    vocabulary.save(folder)
    architecture = _Architecture(model=model.config, feature_size=model.feature_size)
    write_json(folder / "architecture.json", architecture.model_dump())


def load_model(folder: Path, device: torch.device) -> tuple[Generator, Vocabulary]:
    vocabulary = Vocabulary.load(folder)
    stored = read_json(folder / "architecture.json")
    # Releases up to 0.3.0 left topics free.
    architecture = _Architecture.model_validate(stored | {"model": {"topic_scale": None} | stored["model"]})
    model = build_model(architecture.model, architecture.feature_size, len(vocabulary))
    model.load_state_dict(load_weights(folder))
    return model.to(device).eval(), vocabulary
