"""Vision-language models that others have pretrained, fine-tuned through transformers and peft."""

from paragen_core.config.family import Family
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.generate import GenerateConfig
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.presets import PRESETS

FAMILY = Family(
    ExtractConfig,
    TrainConfig,
    GenerateConfig,
    PRESETS,
    on_small_data={"extract.model": "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"},
    estimate="paragen_core.families.pretrained.estimate:seconds_by_step",
    benchmark="paragen_core.families.pretrained.bench:benchmark",
    offline_benchmark="paragen_core.families.pretrained.miniature:benchmark_offline",
    miniature="paragen_core.families.pretrained.miniature:miniature",
    export="paragen_core.families.pretrained.exporting:export",
)
