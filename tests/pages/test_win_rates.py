import numpy as np
import pytest
from scipy.stats import binomtest

from paragen.pages.votes import Vote
from paragen.pages.win_rates import win_rate


def votes(winners, voter="one"):
    return [Vote(voter, "a", "b", f"image {number}", winner) for number, winner in enumerate(winners)]


@pytest.mark.parametrize(("wins", "images"), [(0, 1), (3, 3), (14, 20), (480, 1000)])
def test_the_interval_is_wilsons(wins, images):
    rate = win_rate(votes(["a"] * wins + ["b"] * (images - wins)), ["a"])
    expected = binomtest(wins, images).proportion_ci(method="wilson")
    assert [rate.percent, rate.low, rate.high] == pytest.approx(
        100 * np.array([wins / images, *expected]), abs=1e-9
    )


def test_more_voters_on_the_same_images_do_not_narrow_it():
    winners = ["a", "a", None, "b"]
    one, two = win_rate(votes(winners), ["a"]), win_rate(votes(winners) + votes(winners, "two"), ["a"])
    assert (two.percent, two.low, two.high) == (62.5, one.low, one.high)
    assert (two.images, two.votes, two.voters) == (4, 8, 2)


def test_votes_between_a_rows_own_seeds_and_between_others_do_not_count():
    assert win_rate(votes(["a"]), ["a", "b"]) is win_rate(votes(["a"]), ["c"]) is None
