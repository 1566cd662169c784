"""What the evaluate stage reports, split by split."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import fmean
from typing import Self

from paragen_core.files import read_json, write_json

Figures = dict[str, float | None]

FIGURE_LABELS = {
    "bleu_1": "BLEU-1",
    "bleu_2": "BLEU-2",
    "bleu_3": "BLEU-3",
    "bleu_4": "BLEU-4",
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "cider_no_length": "length-free CIDEr",
    "words": "mean words",
    "repeated_4grams": "repeated 4-grams %",
    "fact_recall": "facts stated %",
    "fact_precision": "stated facts right %",
}
"""The figures that tables show, in order."""


@dataclass(frozen=True)
class Results:
    scores: dict[str, Figures] = field(default_factory=dict)
    intervals: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    controls: dict[str, dict[str, Figures]] = field(default_factory=dict)
    references: dict[str, dict[str, float]] = field(default_factory=dict)
    """The references' own language statistics."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**{part.name: read_json(folder / f"{part.name}.json") for part in fields(cls)})

    def save(self, folder: Path) -> None:
        for name, table in asdict(self).items():
            write_json(folder / f"{name}.json", table)


def selection_score(figures: Mapping[str, float | None], names: Sequence[str]) -> float:
    return fmean(figures[name] or 0.0 for name in names)
