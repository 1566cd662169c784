"""Describing pictures with no project and no texts."""

from pathlib import Path
from typing import Any

from paragen_core.config.presets import preset_params
from paragen_core.features.encoder import Encoder, open_encoder
from paragen_core.features.spec import with_networks
from paragen_core.serving.describer import Describer


def zero_shot_encoder(networks: Path | None = None) -> Encoder[Any]:
    config = preset_params("zero-shot").extract
    if networks:
        config = with_networks(config, lambda role, _: str(networks / role))
    return open_encoder(config)


def zero_shot(networks: Path | None = None) -> Describer:
    """`networks` holds the pretrained networks by role, on a machine that cannot fetch them."""
    params, encoder = preset_params("zero-shot"), zero_shot_encoder(networks)
    return Describer(params.generate.code().untrained(params.train, params.generate, encoder.spec), encoder)
