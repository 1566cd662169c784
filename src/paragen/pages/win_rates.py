"""How often people preferred a model's paragraph."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from statistics import NormalDist, fmean

from paragen.pages.votes import Vote

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class WinRate:
    percent: float
    low: float
    high: float
    images: int
    votes: int
    voters: int


def win_rate(votes: Iterable[Vote], runs: Collection[str]) -> WinRate | None:
    """Of `runs` against all others, with a tie as half a win, and Wilson's 95% interval.

    People who see the same image tend to agree, so each image counts once, with the mean of its votes.
    """
    counted = [vote for vote in votes if (vote.first in runs) != (vote.second in runs)]
    if not counted:
        return None
    by_image = defaultdict(list)
    for vote in counted:
        by_image[vote.image].append(0.5 if vote.winner is None else float(vote.winner in runs))
    images, share = len(by_image), fmean(map(fmean, by_image.values()))
    # SciPy's takes only whole wins.
    middle = (share * images + _Z**2 / 2) / (images + _Z**2)
    reach = _Z * (share * (1 - share) * images + _Z**2 / 4) ** 0.5 / (images + _Z**2)
    bounds = max(0.0, 100 * (middle - reach)), min(100.0, 100 * (middle + reach))
    return WinRate(100 * share, *bounds, images, len(counted), len({vote.voter.lower() for vote in counted}))


def by_rival(votes: Iterable[Vote], run_id: str) -> dict[str, list[Vote]]:
    groups = defaultdict(list)
    for vote in votes:
        if run_id in (vote.first, vote.second):
            groups[vote.second if vote.first == run_id else vote.first].append(vote)
    return groups
