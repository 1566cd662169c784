"""Whether a device computes what the CPU does, within the rounding of float32."""

from statistics import fmean
from typing import Any

import numpy as np

from paragen_core.selftest.exercise import Outcome

# Features are stored in float16, and a near tie between two words changes the rest of a paragraph.
_LIMITS = {"feature_error": 0.002, "loss_error": 0.01, "other_paragraphs": 0.2}
_LOSS = "train_loss_word"


def compare(found: Outcome, expected: Outcome) -> dict[str, Any]:
    """Errors are relative, and `other_paragraphs` is the share that differ."""
    losses = [
        abs(mine[_LOSS] / theirs[_LOSS] - 1)
        for mine, theirs in zip(found.history, expected.history, strict=True)
    ]
    pairs = list(zip(found.paragraphs, expected.paragraphs, strict=True))
    errors = {
        "feature_error": float(
            np.linalg.norm(found.features - expected.features) / np.linalg.norm(expected.features)
        ),
        "loss_error": max(losses, default=0.0),
        "other_paragraphs": fmean(mine != theirs for mine, theirs in pairs),
    }
    return {"agrees": all(errors[name] <= limit for name, limit in _LIMITS.items()), **errors}
