"""The report's charts, as SVG."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from textwrap import shorten

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from paragen_core.comparison.dimensions import Dimension, dimensions
from paragen_core.comparison.gathered import Event
from paragen_core.comparison.leaderboard import Leaderboard, Row
from paragen_core.comparison.names import score_label, short_value
from paragen_core.evaluation.results import selection_score

_MOST_CURVES, _MOST_TICKS = 6, 6
_WINNER, _OTHER, _GREY = "#c2410c", "#2563eb", "#616e7c"
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "svg.hashsalt": "paragen",
    "date.converter": "concise",
}


@contextmanager
def _chart(image: io.BytesIO, x_label: str, y_label: str, height: float = 2.9) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.1, height), layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
        yield axes
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower left", frameon=False, fontsize=8)
        figure.savefig(image, format="svg", metadata={"Date": None})


def learning_curves(board: Leaderboard) -> dict[str, bytes]:
    logged = {name for run in board.runs for epoch in run.history for name in epoch}
    # The whole loss changes with the weights of its terms, which a sweep may vary.
    loss = {"val_loss_word": "validation word loss"} if "val_loss_word" in logged else {}
    labels = (loss or {"val_loss": "validation loss"}) | {"val_selection": "score that chooses the epoch"}
    return {label: _curve(board.rows, name, label) for name, label in labels.items() if name in logged}


def _curve(rows: Sequence[Row], name: str, label: str) -> bytes:
    """A line for each of the best trainings, named after the best row that has it."""
    trainings: dict[tuple[tuple[float, float], ...], list[Row]] = defaultdict(list)
    for row in rows:
        if points := tuple((epoch["epoch"], epoch[name]) for epoch in row.run.history if name in epoch):
            trainings[points].append(row)
    shown = list(trainings.items())[:_MOST_CURVES]
    with _chart(image := io.BytesIO(), "epoch", label, 2.9 + 0.17 * len(shown)) as axes:
        for points, (first, *others) in shown:
            title = f"#{first.rank} {shorten(first.name, 42, placeholder=' …')}"
            more = f" and {len(others)} more" if others else ""
            axes.plot(*zip(*points, strict=True), marker=".", label=title + more)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return image.getvalue()


def parameter_charts(board: Leaderboard) -> dict[str, bytes]:
    return {one.label: _scores_along(one, score_label(board.selection)) for one in dimensions(board)}


def _scores_along(dimension: Dimension, label: str) -> bytes:
    rows, levels = [row for row, _ in dimension.values], dimension.levels
    height = 2.9 if dimension.is_numeric else max(2.9, 0.7 + 0.19 * len(levels))
    names = (dimension.label, label) if dimension.is_numeric else (label, dimension.label)
    with _chart(image := io.BytesIO(), *names, height) as axes:
        if dimension.is_numeric:
            _number_axis(axes, [float(level) for level in levels], dimension.is_log)
        else:  # on their side, so that long names cannot overprint
            axes.set_yticks(range(len(levels)), map(str, levels))
            axes.set_ylim(len(levels) - 0.5, -0.5)
        order = slice(None, None, -1)  # the winner on top
        places, scores = dimension.places()[order], [row.score for row in rows[order]]
        colours = [_WINNER if row.rank == 1 else _OTHER for row in rows[order]]
        lows, highs = zip(*(row.bounds for row in rows[order]), strict=True)
        lines = axes.vlines if dimension.is_numeric else axes.hlines
        lines(places, lows, highs, colours, alpha=0.35 if len(rows) < 40 else 0.12)
        axes.scatter(*((places, scores) if dimension.is_numeric else (scores, places)), 16, colours, zorder=2)
    return image.getvalue()


def _number_axis(axes: Axes, levels: Sequence[float], is_log: bool) -> None:
    if is_log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    transform = axes.xaxis.get_transform().transform
    places = transform(levels)
    gaps = places[1:] - places[:-1]
    if len(levels) <= _MOST_TICKS and gaps.min() >= gaps.sum() / 7:
        axes.set_xticks(levels)
    elif is_log and (spread := levels[-1] / levels[0]) >= 6:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if spread < 150 else (1,)))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=all(level.is_integer() for level in levels)))
    axes.xaxis.set_major_formatter(lambda value, _: short_value(float(value)))


def champion_chart(board: Leaderboard, events: Sequence[Event]) -> bytes | None:
    """None where there is no more to show than one decision."""
    today, names = {run.id: run.scored.figures for run in board.runs}, board.selection
    points = [
        (event, datetime.fromtimestamp(event.time / 1000), selection_score(figures, names))
        for event in events
        if None not in map((figures := today.get(event.run_id, event.figures)).get, names)
    ]
    reigns = [point for point in points if point[0].what == "promoted"]
    if len(points) < 2 or not reigns:
        return None
    kinds = {
        "champion, on these images": ("promoted", True, "o", _WINNER, _WINNER),
        "champion, on the images of its time": ("promoted", False, "o", _WINNER, "white"),
        "refused, on these images": ("refused", True, "v", _GREY, _GREY),
        "refused, on the images of its time": ("refused", False, "v", _GREY, "white"),
    }
    with _chart(image := io.BytesIO(), "", score_label(board.selection), 3.4) as axes:
        _, times, scores = zip(*reigns, (None, points[-1][1], reigns[-1][2]), strict=True)
        axes.step(times, scores, where="post", c=_WINNER, alpha=0.5)
        for label, (what, is_today, marker, edge, face) in kinds.items():
            if own := [p[1:] for p in points if (p[0].what, p[0].run_id in today) == (what, is_today)]:
                axes.plot(*zip(*own, strict=True), marker, mec=edge, mfc=face, ms=5, label=label)
        for event, time, score in reigns[:: -max(1, len(reigns) // 6)]:
            axes.annotate(f"v{event.version}", (time, score), (0, 5), textcoords="offset points", ha="center")
        axes.margins(y=0.15)
        axes.tick_params(axis="x", labelsize=8)
    return image.getvalue()
