"""Truth and readability, which a winner must not have given up, whatever the selection score."""

from paragen_core.comparison.leads import Scored, lead
from paragen_core.evaluation.results import FIGURE_LABELS

HIGHER, LOWER = 1, -1
GUARDS = {
    "true": {"supported": HIGHER, "colour_agreement": HIGHER, "count_agreement": HIGHER, "chair_i": LOWER},
    "readable": dict.fromkeys(
        ("broken_sentences", "restating_sentences", "contradicting_sentences", "repeated_4grams"), LOWER
    ),
}
"""Each quality's scores, and which way is better."""


def shortfalls(new: Scored, old: Scored) -> list[str]:
    """Each way in which `new` is measurably behind, as "less true: supported % is 71.0 against 78.2, ...".

    Both must come from the same images, resamples and judge. A score that either lacks takes no part.
    """
    found = []
    for quality, scores in GUARDS.items():
        for name, better in scores.items():
            if name not in new.resamples or name not in old.resamples:
                continue
            gap = lead(new, old, [name])
            if max(better * gap.low, better * gap.high) < 0:
                figures = f"{new.figures[name]:.1f} against {old.figures[name]:.1f}"
                found.append(f"less {quality}: {FIGURE_LABELS[name]} is {figures}, a difference of {gap}")
    return found
