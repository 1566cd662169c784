"""Named recipes. A preset fixes the model, its training and its decoding, and leaves the data alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from paragen_core.config.extract import ExtractConfig, GridRegions
from paragen_core.config.params import Document, Params, assign, merge, validate
from paragen_core.config.train import TrainConfig
from paragen_core.errors import UserError

PRESET_SECTIONS = {"pretrain", "train", "generate"}
KRAUSE = "Krause et al. 2017"
CHATTERJEE = "Chatterjee and Schwing 2018"

# Shapes need edges and colours, which a small network's middle layer has.
SCENE_FEATURES = ExtractConfig(
    backbone="timm/resnet18.a1_in1k", image_size=128, layer=-2, regions=GridRegions(sides=[1, 2])
)


@dataclass(frozen=True)
class Preset:
    source: str
    summary: str
    changes: Mapping[str, Any]
    """How it differs from the defaults, which are the values of `coherent`."""


PRESETS = {
    "regions-hierarchical": Preset(
        KRAUSE,
        "sentence LSTM and word LSTM, with a transferred word model",
        {
            "pretrain.texts": ["phrase", "unpaired"],
            "train.model.cell": "lstm",
            "train.model.coupling": None,
            "train.optimizer.learning_rate": 1e-3,
            "train.max_sentences": None,
            "train.max_words": 50,
            "train.selection.max_words": 50,
            "generate.max_words": 50,
        },
    ),
    "coherent": Preset(CHATTERJEE, "GRUs, global topic, coherence vectors and coupling unit", {}),
    "coherent-nc": Preset(
        CHATTERJEE, "coherent, with zero coherence vectors", {"train.model.coupling.coherence": False}
    ),
    "coherent-ng": Preset(
        CHATTERJEE, "coherent, with a zero global topic", {"train.model.coupling.global_topic": False}
    ),
    "coherent-small": Preset(
        "paragen",
        "coherent, sized to learn the generated scenes in minutes on a CPU",
        {
            "train.epochs": 16,
            "train.batch_size": 32,
            "train.optimizer.learning_rate": 3e-3,
            "train.optimizer.topic_rate_limit": 1e-3,
            "train.optimizer.halve_every": 8,
            "train.optimizer.weight_decay": 0.1,
            "train.optimizer.clip_norm": 10.0,
            "train.model.hidden_size": 192,
            "train.model.pooled_size": 512,
            "train.model.word_layers": 1,
            "train.model.region_positions": True,
            "train.model.topic_every_word": True,
            "train.selection.every": 4,
        },
    ),
}


def preset_params(name: str) -> Params:
    if name not in PRESETS:
        raise UserError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    document = Params().model_dump()
    for key, value in PRESETS[name].changes.items():
        assign(document, key, value)
    return validate(document)


def apply_preset(document: Document, name: str) -> None:
    merge(document, preset_params(name).model_dump(include=PRESET_SECTIONS))


def model_name(config: TrainConfig) -> str:
    """The papers' name for a model of this build, whatever its size."""
    coupling = config.model.coupling
    if coupling is None:
        return "regions-hierarchical"
    return "coherent" + "-nc" * (not coupling.coherence) + "-ng" * (not coupling.global_topic)
