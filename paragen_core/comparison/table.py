"""The papers' tables, from runs of their presets."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from paragen_core.comparison.leads import Scored, lead
from paragen_core.comparison.published import published
from paragen_core.comparison.runs import RunRecord, reads_stars
from paragen_core.evaluation.bootstrap import intervals


def papers_table(runs: Mapping[str, Sequence[RunRecord]], split: str) -> dict[str, Any]:
    """`runs` has each preset's seeds. Intervals are over images, of the mean over seeds."""
    first = next(iter(runs.values()))[0]
    rated = any(reads_stars(seeds[0]) for seeds in runs.values())
    reported = published("amazon" if rated else "stanford")
    means = {preset: Scored.mean([run.scored for run in seeds]) for preset, seeds in runs.items()}
    rows = [
        {
            "preset": preset,
            "runs": [run.id for run in runs[preset]],
            "scores": mean.figures,
            "intervals": intervals(mean.resamples),
            "published": reported.get(preset),
        }
        for preset, mean in means.items()
    ]
    return {
        "split": split,
        "benchmark": "Amazon" if rated else "Stanford",
        "rows": rows,
        "references": first.results.references[split],
        "orderings": _orderings(means, reported),
    }


def _orderings(
    means: Mapping[str, Scored], reported: Mapping[str, Mapping[str, float]]
) -> list[dict[str, Any]]:
    """Whether each preset is ahead of the one that the papers rank just below it, by METEOR and CIDEr."""
    ranked = sorted(
        set(means) & set(reported), key=lambda p: (reported[p]["meteor"] + reported[p]["cider"], p)
    )
    found = []
    for lower, higher in pairwise(ranked):
        gap = lead(means[higher], means[lower], ["meteor", "cider"])
        outcome = "holds" if gap.low > 0 else "reversed" if gap.high < 0 else "within noise"
        found.append({"higher": higher, "lower": lower, "lead": str(gap), "outcome": outcome})
    return found
