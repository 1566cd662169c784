"""The report's charts, as SVG."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paragen_core.comparison.runs import RunRecord, differing_parameters, setting
from paragen_core.evaluation.bootstrap import interval
from paragen_core.evaluation.results import selection_score

_PAIR = ("alpha", "beta")
_MOST_CURVES = 8
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "font.size": 9, "svg.hashsalt": "paragen"}


def _chart(draw: Callable[[Axes], None], x_label: str, y_label: str) -> bytes:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(3.9, 2.9), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None})
        return image.getvalue()


def learning_curve(runs: Sequence[RunRecord], name: str, label: str) -> bytes:
    """A line for each of the best trainings, labelled with the ranks of the runs that share it."""
    trainings: dict[tuple[tuple[float, float], ...], list[int]] = defaultdict(list)
    for rank, run in enumerate(runs, 1):
        if points := tuple((epoch["epoch"], epoch[name]) for epoch in run.history if name in epoch):
            trainings[points].append(rank)

    def draw(axes: Axes) -> None:
        for points, ranks in list(trainings.items())[:_MOST_CURVES]:
            axes.plot(*zip(*points, strict=True), marker=".", label="#" + ", ".join(map(str, ranks[:5])))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if trainings:
            axes.legend(frameon=False, fontsize=8)

    return _chart(draw, "epoch", label)


def parameter_charts(runs: Sequence[RunRecord], selection: Sequence[str]) -> dict[str, bytes]:
    """The selection score against each parameter that differs. A pair of weights is shown as its ratio."""
    settings = {key: [setting(run, key) or "none" for run in runs] for key in differing_parameters(runs)}
    for section in dict.fromkeys(key.rpartition(".")[0] for key in settings):
        pair = [f"{section}.{name}" for name in _PAIR]
        if any(run.params.keys() >= set(pair) for run in runs) and settings.keys() & pair:
            others = {key: values for key, values in settings.items() if key not in pair}
            settings = {":".join(_PAIR): [_ratio(run, *pair) for run in runs], **others}
    return {key: _scores_by_value(runs, selection, key, values) for key, values in settings.items()}


def _ratio(run: RunRecord, *keys: str) -> str:
    if keys[0] not in run.params:
        return "none"
    first, second = (float(run.params[key]) for key in keys)
    return f"1:{second / first:.3g}" if first else "0:1"


def _order(value: str) -> tuple[float, str]:
    try:
        return float(value.removeprefix("1:")), value
    except ValueError:
        return float("inf"), value


def _scores_by_value(
    runs: Sequence[RunRecord], selection: Sequence[str], key: str, values: Sequence[str]
) -> bytes:
    levels = sorted(set(values), key=_order)

    def draw(axes: Axes) -> None:
        for place, level in enumerate(levels):
            members = [run for run, value in zip(runs, values, strict=True) if value == level]
            for index, run in enumerate(members):
                x = place + 0.5 * ((index + 0.5) / len(members) - 0.5)
                colour = "#c2410c" if run is runs[0] else "#2563eb"
                axes.plot(
                    [x, x], interval(run.scored.resamples[list(selection)].mean(axis=1)), c=colour, alpha=0.35
                )
                axes.plot(x, selection_score(run.scored.figures, selection), "o", c=colour, ms=4)
        labels = [
            f"{number:.3g}" if "." in text and ":" not in text and number < float("inf") else text[:20]
            for number, text in map(_order, levels)
        ]
        axes.set_xticks(range(len(levels)), labels, rotation=45 * (len(levels) > 6))
        axes.set_xlim(-0.5, len(levels) - 0.5)

    return _chart(draw, key, "selection score")
