"""Scoring any paragraphs on a project's validation images, as `evaluate` would."""

from collections.abc import Sequence
from pathlib import Path

from paragen_core.comparison.leads import Scored
from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.data.prepared import Item
from paragen_core.evaluation.bootstrap import resample
from paragen_core.evaluation.meteor import Meteor
from paragen_core.stages.assessing import assessor_for
from paragen_core.stages.outputs import Outputs


def score_systems(
    systems: Sequence[Sequence[str]],
    items: Sequence[Item],
    outputs: Outputs,
    config: EvaluateConfig,
    cache_folder: Path,
) -> list[Scored]:
    """Each system is a paragraph for each of `items`, which may be any part of a split."""
    with Meteor(cache_folder) as meteor:
        assessments = map(assessor_for(items, outputs, config, cache_folder, meteor), systems)
        return [Scored(a.figures, resample(a.scores, config.resamples, config.seed)) for a in assessments]
