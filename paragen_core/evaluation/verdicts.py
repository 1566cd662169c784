"""What an image bears out of a paragraph, sentence by sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Verdict:
    sentence: str
    claims: dict[str, bool]
    """Whether the image bears out each claim, such as "bus" and "red bus"."""

    @property
    def doubted(self) -> list[str]:
        return [claim for claim, holds in self.claims.items() if not holds]

    def as_json(self) -> dict[str, Any]:
        return {"sentence": self.sentence, "doubtful": bool(self.doubted), "doubted": self.doubted}


Judging = Callable[[Sequence[str]], list[list[Verdict]]]
"""From a paragraph for each of some fixed images to its sentences' verdicts."""


def distinct_claims(verdicts: Sequence[Verdict]) -> dict[str, bool]:
    """A paragraph's claims, each once, so that repeating a safe one gains nothing."""
    return {claim: holds for verdict in verdicts for claim, holds in verdict.claims.items()}
