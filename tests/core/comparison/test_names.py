import pytest

from paragen_core.comparison.names import as_stored, experiment_of, nearest_preset, recipe_name, trial_name
from paragen_core.config.params import validate
from paragen_core.config.presets import PRESETS, preset_params
from paragen_core.config.sweep import with_changes


def stored(preset, changes=None):
    return as_stored(validate(with_changes(preset_params(preset).model_dump(), changes or {})).model_dump())


def test_each_preset_is_known_by_its_values():
    assert [recipe_name(stored(preset), []) for preset in PRESETS] == list(PRESETS)
    assert nearest_preset({"evaluate.seed": "0"}) == ""


def test_a_name_begins_with_what_the_run_before_lacked():
    common = {"extract.backbone": "timm/resnet18.a1_in1k", "train.epochs": 2}
    before, now = stored("coherent", common), stored("coherent", common | {"generate.max_sentences": 4})
    assert recipe_name(now, [before]) == "S_max=4 epochs=2 coherent"
    assert recipe_name(before, [stored("coherent")]) == "backbone=resnet18.a1_in1k epochs=2 coherent"


@pytest.mark.parametrize("label", ["12", "3-seed1"])
def test_a_trials_name_rounds_its_values_and_leads_back_to_its_experiment(label):
    values = {"preset": "best", "generate.max_sentences": 8, "train.max_sentences": None, "a.beta": 1.23456}
    name = trial_name("my-sweep-41ee0f", label, values, "best")
    assert name == f"trial-{label} S_max=8 train.max_sentences=none beta=1.23 best my-sweep-41ee0f"
    assert experiment_of(name) == f"my-sweep-41ee0f-{label}"
