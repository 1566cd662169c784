"""Assessing paragraphs about a project's prepared images, with all the evidence that its parameters name."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item
from paragen_core.evaluation.assessment import Assessor
from paragen_core.evaluation.meteor import Meteor
from paragen_core.stages.outputs import Outputs


def assessor_for(
    items: Sequence[Item], outputs: Outputs, config: EvaluateConfig, cache_folder: Path, meteor: Meteor
) -> Assessor:
    facts = [item.facts for item in items if item.facts]
    return Assessor([item.references for item in items], meteor, facts=facts)
