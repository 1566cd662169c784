"""The defaults are the values of `best`."""

from paragen_core.config.family import Preset

PRESETS = {
    "best": Preset("paragen", "a fine-tuned vision-language model that checks its sentences", {}),
    "steered": Preset(
        "paragen", "`best`, steered by the papers' topics and coupling unit", {"train.model.coupling": {}}
    ),
    "zero-shot": Preset("paragen", "the same model, untrained", {"train.epochs": 0}),
}
