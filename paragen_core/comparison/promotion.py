"""Whether a new model becomes the champion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from paragen_core.comparison.guards import shortfalls
from paragen_core.comparison.leads import Scored, lead
from paragen_core.comparison.names import score_label
from paragen_core.config.retrain import RetrainConfig
from paragen_core.errors import some_of
from paragen_core.evaluation.bootstrap import interval
from paragen_core.evaluation.results import Figures, selection_score

# With fewer, the bootstrap's intervals of skewed scores such as CIDEr are too narrow.
FEWEST_IMAGES = 30


@dataclass(frozen=True)
class Decision:
    promoted: bool
    reason: str
    lacks_evidence: bool = False
    """It was refused although it may well be as good."""
    is_benchmark: bool = False
    """Later models are held to this one."""

    def naming(self, changes: Sequence[str]) -> Self:
        if not changes:
            return self
        return replace(
            self, reason=f"{self.reason}. Its recipe is not the champion's: {some_of(changes, 30)}"
        )


@dataclass(frozen=True)
class Contest:
    """All are scored on the same validation images, which none was trained on."""

    images: int
    new: Scored
    champion: Scored
    benchmark: Scored | None = None
    """The last champion that was more than good enough, if that is not the present one. Being held to
    it too keeps small losses from adding up."""


def against_controls(new: Figures, controls: Mapping[str, Figures], selection: Sequence[str]) -> Decision:
    if not (selection := _defined(selection, new)):
        return Decision(
            False, "its selection score is undefined on this data; choose another evaluate.selection"
        )
    for control, figures in controls.items():
        for names in _deciding(selection):
            ours, theirs = selection_score(new, names), selection_score(figures, names)
            if ours <= theirs:
                own = f"its {score_label(names)}, {ours:.2f}"
                return Decision(False, f"{own}, does not beat the {control} control's {theirs:.2f}")
    reason = f"there was no champion, and its {score_label(selection)} beats both controls"
    return Decision(True, reason, is_benchmark=True)


def too_small(images: int) -> Decision | None:
    if images >= FEWEST_IMAGES:
        return None
    reason = f"{images} validation images that the champion never saw are too few to decide on"
    return Decision(False, f"{reason}; it takes {FEWEST_IMAGES}", lacks_evidence=True)


def against_champion(
    contest: Contest, selection: Sequence[str], recipe_changed: bool, data_changed: bool, rules: RetrainConfig
) -> Decision:
    """Other data is reason enough for the champion's own recipe, if it is shown to be about as good.

    Another recipe, or a model of the same data, must be better.
    """
    new, selection = contest.new, _defined(selection, contest.new.figures)
    label = score_label(selection)
    rivals = {"the champion": contest.champion}
    if contest.benchmark:
        rivals["an earlier champion"] = contest.benchmark
    if small := too_small(contest.images):
        return small
    for name, rival in rivals.items():
        if setback := _setback(new, rival, name, selection):
            return Decision(False, setback)
    overall = lead(new, contest.champion, selection)
    if rules.margin is not None and overall.size < rules.margin:
        return Decision(False, f"its lead in {label}, {overall}, is short of the margin {rules.margin:g}")
    if overall.low <= 0 and (recipe_changed or not data_changed):
        case = "another recipe" if recipe_changed else "a model of the same data"
        return Decision(
            False, f"{case} must be measurably better, and its lead in {label}, {overall}, is within noise"
        )
    for name, rival in rivals.items():
        if not _is_within(rules.tolerance, new, rival, selection):
            return Decision(
                False,
                f"{contest.images} validation images are too few to show that its {label} is within "
                f"{100 * rules.tolerance:g}% of {name}'s: {lead(new, rival, selection)}",
                lacks_evidence=True,
            )
    if overall.low <= 0:
        return Decision(
            True,
            f"it is the champion's recipe on today's data, and its {label} is shown to be within "
            f"{100 * rules.tolerance:g}% of the champion's: {overall}",
        )
    return Decision(
        True,
        f"its {label} is better than the champion's: {overall}",
        is_benchmark=all(lead(new, rival, selection).low > 0 for rival in rivals.values()),
    )


def _setback(new: Scored, rival: Scored, name: str, selection: Sequence[str]) -> str | None:
    for names in _deciding(selection):
        if (ahead := lead(new, rival, names)).high < 0:
            return f"its {score_label(names)} is worse than {name}'s: {ahead}"
    if behind := shortfalls(new, rival):
        return f"beside {name} it is {'; '.join(behind)}"
    return None


def _is_within(tolerance: float, new: Scored, rival: Scored, selection: Sequence[str]) -> bool:
    ours, theirs = (system.resamples.filter(list(selection)).mean(axis=1) for system in (new, rival))
    return interval(ours - (1 - tolerance) * theirs)[0] > 0


def _defined(selection: Sequence[str], figures: Figures) -> list[str]:
    """METEOR, for one, knows only English."""
    return [name for name in selection if figures.get(name) is not None]


def _deciding(selection: Sequence[str]) -> list[Sequence[str]]:
    """CIDEr can be won by length alone."""
    return [selection, ["cider_no_length"]] if "cider" in selection else [selection]
