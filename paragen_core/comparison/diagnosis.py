"""What is plainly wrong with a run, and what to try."""

from collections.abc import Iterator, Sequence

from paragen_core.evaluation.results import FIGURE_LABELS, Figures, Results

_CONTROLS = {
    "blind": "one fixed paragraph that ignores the image (the blind control)",
    "wrong_images": "its own paragraphs moved to other images (the wrong-images control)",
}
_LEARN_MORE = "Try more epochs (-S train.epochs=N), more images, or a pretrained model (--preset best)."
_REPEATS = "Try -S generate.trigram_penalty=2, or a lower generate.max_sentences."
_FAULTS = {
    "broken_sentences": ("of its sentences are unfinished or malformed", _LEARN_MORE),
    "restating_sentences": ("of its sentences restate an earlier one", _REPEATS),
    "contradicting_sentences": ("of its sentences contradict an earlier one", _REPEATS),
    "repeated_4grams": ("of its 4-grams are repeats", _REPEATS),
}
_TOLERATED = 5.0
"""Percentage points above the references' own share."""


def diagnose(results: Results, selection: Sequence[str]) -> list[str]:
    """From validation alone. Empty where nothing is plainly wrong."""
    return [*_losses(results, selection), *_faults(results.scores["val"], results.references.get("val", {}))]


def _losses(results: Results, selection: Sequence[str]) -> Iterator[str]:
    ours, bounds = results.scores["val"], results.intervals["val"]
    for control, theirs in results.controls["val"].items():
        names = dict.fromkeys((*selection, "coverage", "cider_no_length", "meteor", "cider"))
        lost = [name for name in names if _is_behind(ours, theirs, name)]
        figures = "; ".join(
            f"{FIGURE_LABELS[name].removesuffix(' %')} {ours[name]:.1f} against {theirs[name]:.1f}"
            for name in lost
        )
        if set(lost) - {"meteor", "cider"}:
            yield f"The model does not beat {_CONTROLS[control]}: {figures}. {_LEARN_MORE}"
        elif lost:
            yield (
                f"The model does not beat {_CONTROLS[control]} on {figures}. It does on the scores that "
                "ignore length, so try paragraphs nearer the references' length (generate.max_sentences)."
            )
        elif control == "blind" and bounds.get("coverage", [1])[0] <= 0:
            yield f"The model's coverage is within noise of zero: it may ignore the images. {_LEARN_MORE}"


def _is_behind(ours: Figures, theirs: Figures, name: str) -> bool:
    # The blind paragraph says only what is usually true, so being truer than it is not asked.
    is_precision = name in ("supported", "colour_agreement")
    own, other = ours.get(name), theirs.get(name)
    return not is_precision and own is not None and other is not None and own <= other


def _faults(ours: Figures, people: Figures) -> Iterator[str]:
    usual = {name: people.get(name) or 0.0 for name in _FAULTS}
    if found := [name for name in _FAULTS if (ours.get(name) or 0.0) > usual[name] + _TOLERATED]:
        shares = [f"{ours[name]:.0f}% {_FAULTS[name][0]} (references: {usual[name]:.0f}%)" for name in found]
        remedies = dict.fromkeys(_FAULTS[name][1] for name in found)
        yield f"The model writes broken text: {', and '.join(shares)}. {' '.join(remedies)}"
