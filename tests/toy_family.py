"""A whole family in one file: it names a scene's background from its mean colour.

A test copies this to paragen_core/families/toy.py, which is all that adding a family takes.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from paragen_core.config.family import Family, Preset
from paragen_core.config.family_sections import ExtractSection, GenerateSection, TrainSection
from paragen_core.families.base import Training, Writer
from paragen_core.features.encoder import Encoder
from paragen_core.tensor_files import load_tensors, save_tensors
from paragen_core.training.objective import Objective

SHADES = ["white", "grey", "black"]


class ExtractConfig(ExtractSection):
    implementation = f"{__name__}:MeanColour"


class TrainConfig(TrainSection):
    implementation = f"{__name__}:training"
    sharpness: float = 1.0


class GenerateConfig(GenerateSection):
    implementation = f"{__name__}:ShadeWriter"


class MeanColour(Encoder):
    def pixels(self, image):
        return torch.tensor(np.asarray(image).mean(axis=(0, 1)) / 64 - 2, dtype=torch.float32)

    def __call__(self, pixels):
        return [{"colour": colour} for colour in pixels]


class Naming(Objective):
    def __init__(self, config):
        super().__init__()
        self.layer, self.config = torch.nn.Linear(3, len(SHADES)), config

    def begin(self, epoch):
        return {"word": self.config.sharpness}

    def rates(self, epoch, step, steps):
        return [self.config.optimizer.learning_rate]

    def forward(self, colours, shades):
        return {"word": functional.cross_entropy(self.layer(colours), shades, reduction="sum")}


class Examples:
    def __init__(self, inputs, split):
        texts = inputs.prepared.texts(split)
        self.colours = torch.stack([inputs.features[text.digest]["colour"] for text in texts])
        self.shades = torch.tensor([[shade in text.text for shade in SHADES].index(True) for text in texts])

    def __len__(self):
        return len(self.shades)

    def batch(self, indices, device, epoch):
        return self.colours[indices].to(device), self.shades[indices].to(device)


@dataclass
class ShadeWriter(Writer):
    weights: dict

    @classmethod
    def from_stages(cls, config, inputs):
        return cls.load(inputs.weights, {}, inputs.encoder)

    @classmethod
    def load(cls, folder, decoding, encoder):
        return cls(load_tensors(folder / "weights.safetensors"))

    def save(self, folder):
        save_tensors(folder / "weights.safetensors", self.weights)
        return {}

    def write(self, subjects):
        for subject in subjects:
            scores = self.weights["weight"].cpu() @ subject.encoded["colour"] + self.weights["bias"].cpu()
            yield f"The picture has a {SHADES[scores.argmax()]} background."


def training(config, inputs):
    torch.manual_seed(config.seed)
    objective = Naming(config)
    writer = ShadeWriter(dict(objective.layer.named_parameters()))
    return Training(objective, Examples(inputs, "train"), Examples(inputs, "val"), writer.write, writer.save)


CHANGES = {"train.batch_size": 4, "train.optimizer.learning_rate": 0.1, "train.selection.every": 25}
FAMILY = Family(
    ExtractConfig, TrainConfig, GenerateConfig, {"toy": Preset("a test", "names the background", CHANGES)}
)
