"""Describing pictures with no project and no texts."""

from paragen_core.config.presets import preset_params
from paragen_core.features.encoder import open_encoder
from paragen_core.serving.describer import Describer


def zero_shot() -> Describer:
    params = preset_params("zero-shot")
    encoder = open_encoder(params.extract)
    return Describer(params.generate.code().untrained(params.train, params.generate, encoder.spec), encoder)
