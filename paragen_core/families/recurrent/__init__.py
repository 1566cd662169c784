"""The papers' models: recurrent networks on the features of an image's regions."""

from paragen_core.config.family import Family
from paragen_core.families.recurrent.config.extract import ExtractConfig
from paragen_core.families.recurrent.config.generate import GenerateConfig
from paragen_core.families.recurrent.config.pretrain import PretrainConfig
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.presets import PRESETS, SCENE_FEATURES

FAMILY = Family(
    ExtractConfig,
    TrainConfig,
    GenerateConfig,
    PRESETS,
    PretrainConfig,
    in_presets={"extract.precision": "auto"},
    on_scenes={"extract": SCENE_FEATURES, "extract.precision": "float32"},
    miniature="paragen_core.families.recurrent.miniature:miniature",
    benchmark="paragen_core.families.recurrent.bench.measure:benchmark",
)
