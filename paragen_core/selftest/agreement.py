"""Whether a device computes what the CPU does, within the rounding of TF32 and bfloat16."""

from statistics import fmean
from typing import Any

import numpy as np

from paragen_core.selftest.exercise import Outcome

# A near tie between two words changes the rest of a paragraph, and a model this small has many.
_LIMITS = {"feature_error": 0.03, "loss_error": 0.05, "other_paragraphs": 0.5}
_LOSS = "train_loss_word"


def compare(found: Outcome, expected: Outcome) -> dict[str, Any]:
    """Errors are relative, and `other_paragraphs` is the share that differ."""
    losses = [
        abs(mine[_LOSS] / theirs[_LOSS] - 1)
        for mine, theirs in zip(found.history, expected.history, strict=True)
    ]
    errors = {
        "feature_error": float(
            np.linalg.norm(found.features - expected.features) / np.linalg.norm(expected.features)
        ),
        "loss_error": max(losses, default=0.0),
        "other_paragraphs": fmean(a != b for a, b in zip(found.paragraphs, expected.paragraphs, strict=True)),
    }
    return {"agrees": all(errors[name] <= limit for name, limit in _LIMITS.items()), **errors}
