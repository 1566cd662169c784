"""pretrain: gives weights for `train` to start from, or nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paragen_core.config.family_sections import PretrainSection
from paragen_core.data.prepared import Prepared
from paragen_core.files import value_digest
from paragen_core.stages.outputs import Outputs, Recipe

if TYPE_CHECKING:
    from paragen_core.training.team import Team


def pretrain_recipe(config: PretrainSection, shape: Mapping[str, Any], outputs: Outputs) -> Recipe:
    """`shape` is the train section's `pretrain_inputs`."""
    return outputs.recipe("pretrain", config, "prepare", shape=value_digest(shape)[:24])


def pretrain(
    config: PretrainSection, shape: Mapping[str, Any], outputs: Outputs, work: Path, team: "Team"
) -> None:
    summary = config.code()(config, shape, Prepared(outputs["prepare"]), outputs["pretrain"], work, team)
    outputs.seal(pretrain_recipe(config, shape, outputs), summary)
