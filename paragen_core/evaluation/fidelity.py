"""The default selection score: coverage of the references, discounted for each fault."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from paragen_core.evaluation.scorer import Score
from paragen_core.evaluation.verdicts import Verdict, distinct_claims
from paragen_core.text.sentences import sentences_as_written

# About the number of claims in a person's sentence. At that many faults a sentence, the score is halved.
_FAULTS_THAT_HALVE = 2.5


def fidelity(
    coverage: Score,
    references: Sequence[Sequence[str]],
    verdicts: Sequence[Sequence[Verdict]] | None,
    sentence_faults: Sequence[Sequence[set[str]]],
) -> Score:
    """A fault is a claim that the image does not bear out, or a sentence that reads badly.

    Faults are weighed against the size of the references, not of the paragraph, so that no added sentence
    can dilute them.
    """
    sizes = [fmean(max(1, len(sentences_as_written(text))) for text in texts) for texts in references]
    room = _FAULTS_THAT_HALVE * np.array(sizes)
    faults = np.array([sum(map(bool, paragraph)) for paragraph in sentence_faults], float)
    if verdicts:
        faults += [sum(not holds for holds in distinct_claims(one).values()) for one in verdicts]
    return Score(
        total=coverage.total * float(room.sum() / (room + faults).sum()),
        per_image=coverage.per_image.clip(0) * room / (room + faults),
        reweighted=lambda w: coverage.reweighted(w) * (w @ room) / (w @ (room + faults)),
    )
