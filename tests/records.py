"""Made-up records of runs, for what needs no MLflow."""

import numpy as np
import pandas as pd

from paragen_core.comparison.leads import Scored
from paragen_core.comparison.names import as_stored
from paragen_core.comparison.runs import RunRecord, Sample
from paragen_core.evaluation.bootstrap import intervals
from paragen_core.evaluation.results import FIGURE_LABELS, Results
from paragen_core.evaluation.verdicts import Verdict

SELECTION = ["meteor", "cider"]
HOSTILE = '=1+1 <img src=x onerror="document.title=1"> $x^$'


def scored(seed, **shifts):
    """All systems share the luck of the images, of spread 3, and have their own of spread 0.3."""
    figures = {name: 20 + shifts.get(name, 0) for name in FIGURE_LABELS}
    noise = np.random.default_rng(0).normal(0, 3, (500, 1)) + np.random.default_rng(seed).normal(
        0, 0.3, (500, 1)
    )
    return Scored(figures, pd.DataFrame(noise + list(figures.values()), columns=list(figures)))


def record(number, name, val_version="same", params=None, **shifts):
    system = scored(number, **shifts)
    results = Results(
        {"val": system.figures}, {"val": intervals(system.resamples)}, {"val": {"blind": system.figures}}
    )
    own = {
        "extract.backbone": name,
        "train.model.coupling.alpha": "1",
        "train.model.coupling.beta": str(number),
    }
    params = {"evaluate.seed": "0", "evaluate.resamples": "500"} | (
        own if params is None else as_stored(params)
    )
    history = [{"epoch": epoch, "val_loss": 9 / epoch + number, "val_selection": epoch} for epoch in (1, 2)]
    samples = [Sample(HOSTILE, HOSTILE, HOSTILE, None, [Verdict(HOSTILE, {HOSTILE: number > 1}).as_json()])]
    fields = params, SELECTION, val_version, results, system, history, samples
    return RunRecord(str(number), name, *fields, images=300, started=number)
