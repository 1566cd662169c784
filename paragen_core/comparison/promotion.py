"""Whether a new model becomes the champion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paragen_core.comparison.leads import Scored, lead
from paragen_core.evaluation.results import Figures, selection_score


@dataclass(frozen=True)
class Decision:
    promoted: bool
    reason: str


def against_controls(new: Figures, controls: Mapping[str, Figures], selection: Sequence[str]) -> Decision:
    for control, figures in controls.items():
        for label, names in (("selection score", selection), ("length-free CIDEr", ["cider_no_length"])):
            ours, theirs = selection_score(new, names), selection_score(figures, names)
            if ours <= theirs:
                return Decision(
                    False, f"its {label}, {ours:.2f}, does not beat the {control} control's {theirs:.2f}"
                )
    return Decision(True, "there was no champion, and it beats both controls")


def against_champion(
    new: Scored, champion: Scored, selection: Sequence[str], data_changed: bool, margin: float | None
) -> Decision:
    """Newer data is reason enough for a model that is no worse. On the same data it must be better."""
    overall = lead(new, champion, selection)
    for label, ahead in (
        ("selection score", overall),
        ("length-free CIDEr", lead(new, champion, ["cider_no_length"])),
    ):
        if ahead.high < 0:
            return Decision(False, f"its {label} is worse than the champion's: {ahead}")
    if (repetition := lead(new, champion, ["repeated_4grams"])).low > 0:
        return Decision(False, f"it repeats more 4-grams than the champion, in percent: {repetition}")
    if margin is not None and overall.size < margin:
        return Decision(False, f"its lead, {overall}, is short of the margin {margin:g}")
    if not data_changed and overall.low <= 0:
        return Decision(False, f"the data is unchanged, and its lead, {overall}, is within noise")
    standing = "better than" if overall.low > 0 else "trained on newer data, and no worse than"
    return Decision(True, f"it is {standing} the champion: {overall}")
