"""What is plainly wrong with a run, and what to try."""

from collections.abc import Iterator, Mapping, Sequence

from paragen_core.comparison.names import kind_of
from paragen_core.config.presets import preset_params
from paragen_core.evaluation.results import FIGURE_LABELS, Figures, Results

_CONTROLS = {
    "blind": "one fixed paragraph that ignores the image (the blind control)",
    "wrong_images": "its own paragraphs moved to other images (the wrong-images control)",
}
_LEARN_MORE = "more epochs (-S train.epochs=N), or more images"
_PRETRAINED = "a pretrained model (--preset best)"
_REPEATS = "a higher generate.trigram_penalty, or a lower generate.max_sentences"
_LENGTH = "paragraphs nearer the references' length (generate.max_sentences), which METEOR and CIDEr reward"
_FAULTS = {
    "broken_sentences": ("of its sentences are unfinished or malformed", _LEARN_MORE),
    "restating_sentences": ("of its sentences restate an earlier one", _REPEATS),
    "contradicting_sentences": ("of its sentences contradict an earlier one", _REPEATS),
    "repeated_4grams": ("of its 4-grams are repeats", _REPEATS),
}
_TOLERATED = 5.0
"""Percentage points above the references' own share."""

Problem = tuple[str, list[str]]
"""What is wrong, and its remedies."""


def diagnose(results: Results, selection: Sequence[str], params: Mapping[str, str]) -> list[str]:
    """From validation alone: a line for each problem, and a last one of remedies. Empty if there is none.

    `params` are as MLflow holds them. Another system's paragraphs get no remedies.
    """
    problems = [
        *_losses(results, selection),
        *_faults(results.scores["val"], results.references.get("val", {})),
    ]
    lines, kind = [problem for problem, _ in problems], kind_of(params)
    remedies = list(dict.fromkeys(remedy for _, own in problems for remedy in own))
    if _LEARN_MORE in remedies and kind != preset_params("best").train.kind:
        remedies.append(_PRETRAINED)
    return [*lines, f"Try {'. Try '.join(remedies)}."] if remedies and kind else lines


def _losses(results: Results, selection: Sequence[str]) -> Iterator[Problem]:
    ours, bounds = results.scores["val"], results.intervals["val"]
    # The blind paragraph says only what is usually true, so being truer than it is not asked.
    own = [name for name in selection if name not in ("supported", "colour_agreement")]
    # On a few images, CIDEr tells only whose lengths happen to match.
    at_best = {"cider": bounds["cider"][1]} if "cider" in bounds and "cider" not in selection else {}
    for control, theirs in results.controls["val"].items():
        lost = {
            name: f"{FIGURE_LABELS[name].removesuffix(' %')} {score:.1f} against {other:.1f}"
            for name in (*own, "coverage", "cider_no_length", "meteor", "cider")
            if (score := ours.get(name)) is not None
            and (other := theirs.get(name)) is not None
            and at_best.get(name, score) <= other
        }
        if lost:
            remedy = _LEARN_MORE if lost.keys() - {"meteor", "cider"} else _LENGTH
            yield f"The model does not beat {_CONTROLS[control]}: {'; '.join(lost.values())}.", [remedy]
        elif control == "blind" and bounds.get("coverage", [1])[0] <= 0:
            yield "The model's coverage is within noise of zero: it may ignore the images.", [_LEARN_MORE]


def _faults(ours: Figures, people: Figures) -> Iterator[Problem]:
    usual = {name: people.get(name) or 0.0 for name in _FAULTS}
    if found := [name for name in _FAULTS if (ours.get(name) or 0.0) > usual[name] + _TOLERATED]:
        shares = [f"{ours[name]:.0f}% {_FAULTS[name][0]} (references: {usual[name]:.0f}%)" for name in found]
        yield f"The model writes broken text: {', and '.join(shares)}.", [_FAULTS[name][1] for name in found]
