"""What can be said of a winner, in a sweep's summary and in the report."""

from collections.abc import Iterator, Sequence

from paragen_core.comparison.guards import shortfalls
from paragen_core.comparison.leads import Lead, Scored, lead, length_free


def verdict(winner: Scored, others: Sequence[Scored], names: Sequence[str]) -> list[str]:
    """`others` are in order of rank, and were scored on the winner's resamples."""
    if not others:
        return []
    leads = [lead(winner, other, names) for other in others]
    within_noise = sum(one.low <= 0 for one in leads)
    findings = [f"The winner's lead over the runner-up is {leads[0]}, which is {_standing(leads[0])}."]
    if len(winner.seeds) > 1 or len(others[0].seeds) > 1:
        findings.append(
            f"That interval includes the luck of the seed: the winner scores {_spread(winner, names)}, "
            f"and the runner-up {_spread(others[0], names)}."
        )
    if within_noise and len(others) > 1:
        findings.append(f"It cannot be told apart from {within_noise} of the {len(others)} others.")
    if "cider" in names:
        closest = min((lead(winner, other, length_free(names)) for other in others), key=lambda one: one.size)
        outcome = "vanishes" if closest.size <= 0 else f"remains, and is {_standing(closest)}"
        findings.append(
            f"Without CIDEr's length penalty the lead {outcome}: {closest} over the best of the rest."
        )
    return [*findings, *_weaknesses(winner, others)]


def _spread(system: Scored, names: Sequence[str]) -> str:
    if len(scores := system.by_seed(names)) == 1:
        return f"{scores[0]:.2f} with one seed"
    return f"{min(scores):.2f} to {max(scores):.2f} over {len(scores)} seeds"


def _standing(one: Lead) -> str:
    return "beyond noise" if one.low > 0 else "within noise"


def _weaknesses(winner: Scored, others: Sequence[Scored]) -> Iterator[str]:
    """For truth and for readability, against the best-ranked rival that is ahead in it."""
    behind: dict[str, dict[int, str]] = {}
    for rank, other in enumerate(others, 2):
        for shortfall in shortfalls(winner, other):
            quality, _, figures = shortfall.partition(": ")
            behind.setdefault(quality, {}).setdefault(rank, figures)
    for quality, rivals in behind.items():
        rank, figures = min(rivals.items())
        more = f" and {len(rivals) - 1} more" if len(rivals) > 1 else ""
        yield f"The winner is measurably {quality} than #{rank}{more}: {figures}."
