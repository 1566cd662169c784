"""What the evaluate stage reports, split by split."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import fmean
from typing import Self

from paragen_core.files import read_json, write_json

Figures = dict[str, float | None]

FIGURE_LABELS = {
    "fidelity": "fidelity",
    "supported": "supported %",
    "coverage": "coverage %",
    "colour_agreement": "colours agree %",
    "count_agreement": "counts agree %",
    "chair_i": "CHAIR-i %",
    "chair_s": "CHAIR-s %",
    "object_recall": "objects named %",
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
    "broken_sentences": "broken sentences %",
    "restating_sentences": "restating sentences %",
    "contradicting_sentences": "contradicting sentences %",
    "fact_recall": "facts stated %",
    "fact_precision": "stated facts right %",
}
"""The figures that tables show, in order."""


@dataclass(frozen=True)
class Results:
    scores: dict[str, Figures] = field(default_factory=dict)
    intervals: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    controls: dict[str, dict[str, Figures]] = field(default_factory=dict)
    references: dict[str, Figures] = field(default_factory=dict)
    """The references' own language statistics, and how true they are found to be."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**{part.name: read_json(folder / f"{part.name}.json") for part in fields(cls)})

    def save(self, folder: Path) -> None:
        for name, table in asdict(self).items():
            write_json(folder / f"{name}.json", table)


def selection_score(figures: Mapping[str, float | None], names: Sequence[str]) -> float:
    """The mean of the named scores. One that is undefined takes no part."""
    return fmean([value for name in names if (value := figures.get(name)) is not None] or [0.0])
