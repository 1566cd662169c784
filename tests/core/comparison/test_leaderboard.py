import re
from dataclasses import replace

import pytest
from records import SELECTION, record, scored
from scipy import stats

from paragen_core.comparison.charts import champion_chart, learning_curves, parameter_charts
from paragen_core.comparison.dimensions import dimensions
from paragen_core.comparison.gathered import Event
from paragen_core.comparison.leaderboard import leaderboard
from paragen_core.comparison.leads import Scored, lead
from paragen_core.comparison.names import as_stored
from paragen_core.config.presets import preset_params

RATE, BETA = "train.optimizer.learning_rate", "train.model.coupling.beta"


def texts_in(svg):
    return re.findall(r">([^<>]+)</text>", svg.decode())


def test_a_lead_over_seeds_is_students_where_the_images_add_nothing():
    ours, theirs = [9, 3, 7], [1, 2]
    first, second = (Scored.mean([scored(1, cider=shift) for shift in shifts]) for shifts in (ours, theirs))
    found = lead(first, second, ["cider"])
    assert (found.low, found.high) == pytest.approx(stats.ttest_ind(ours, theirs).confidence_interval())
    assert found.low < 0 < lead(scored(1, cider=found.size), scored(2), ["cider"]).low


def test_only_runs_of_one_recipe_and_origin_are_seeds():
    def sizes(*runs):
        return [len(row.runs) for row in leaderboard(runs).rows]

    first, second = (record(n, "a", params={"train.seed": n}) for n in (1, 2))
    assert sizes(first, second) == [2]
    assert sizes(first, replace(second, origin="other data")) == [1, 1]
    assert sizes(first, record(3, "again", params={"train.seed": 1})) == [1, 1]
    assert sizes(*(replace(run, swept={"train.seed": False}) for run in (first, second))) == [1, 1]


def test_a_model_that_was_scored_twice_is_one_row_and_stays_the_champion():
    first, again = (replace(record(n, f"run {n}", cider=n + 1), model="same") for n in (1, 3))
    board = leaderboard([again, record(2, "rival"), replace(first, is_champion=True)])
    assert [(row.name, row.is_champion) for row in board.rows] == [("run 1", True), ("rival", False)]
    assert "+2.00" in board.findings[0]


def test_a_tie_goes_to_the_older_run_in_any_order():
    runs = [record(1, "older"), record(2, "newer")]
    assert leaderboard(runs).winner.name == leaderboard(runs[::-1]).winner.name == "older"


def test_a_range_is_charted_on_a_number_line_with_few_round_labels():
    values = [{RATE: 1.1e-5 * 1.4**n, "generate.max_sentences": 4 + n % 3} for n in range(22)]
    swept = {RATE: True, "generate.max_sentences": False}
    charts = parameter_charts(
        leaderboard([replace(record(n, "trial", params=own), swept=swept) for n, own in enumerate(values)])
    )
    assert list(charts) == ["learning_rate", "S_max"]
    assert texts_in(charts["learning_rate"])[:5] == ["1e-05", "0.0001", "0.001", "0.01", "learning_rate"]
    assert texts_in(charts["S_max"])[:4] == ["4", "5", "6", "S_max"]


def test_presets_are_one_chart_and_weights_are_their_ratio():
    def run(number, preset, **coupling):
        params = as_stored(preset_params(preset).model_dump())
        params |= {f"train.model.coupling.{key}": value for key, value in coupling.items()}
        return replace(record(number, preset, params=params), preset=preset)

    runs = [run(n, name) for n, name in enumerate(("best", "consensus", "image-flat", "coherent"))]
    assert [one.label for one in dimensions(leaderboard(runs))] == ["preset"]
    ratio = dimensions(leaderboard([*runs, run(9, "coherent", alpha=2.0, beta=1.0)]))[1]
    assert (ratio.label, ratio.levels) == ("beta / alpha", [0.5, 1.5])


def test_curves_are_named_after_their_runs():
    chart = learning_curves(leaderboard([record(1, "tall", cider=3), record(2, "wide")]))["validation loss"]
    assert {"#1 tall", "#2 wide"} <= set(texts_in(chart))


def test_the_champions_chart_tells_todays_scores_from_those_of_other_data():
    figures = dict.fromkeys(SELECTION, 12.0)
    events = [
        Event(day * 86_400_000, what, str(day), "name", str(day), "why", {} if what == "failed" else figures)
        for day, what in enumerate(("promoted", "failed", "refused", "promoted"), 1)
    ]
    board = leaderboard([record(4, "new")])
    assert {
        *("v1", "v4", "champion, on these images"),
        *("champion, on the images of its time", "refused, on the images of its time"),
    } <= set(texts_in(champion_chart(board, events)))
    assert champion_chart(board, events[:2]) is None
