"""What `describe` found about one image, in each form that it is handed on in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paragen_core.evaluation.verdicts import Verdict


def added_columns(samples: int, judged: bool, has_boxes: bool, drawn: bool) -> list[str]:
    names = ["paragraph", *["doubtful"] * judged]
    numbered = [_numbered(name, number) for number in range(1, samples + 1) for name in names]
    return [*numbered, *["boxes"] * has_boxes, *["picture"] * drawn]


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}_{number}"


@dataclass(frozen=True)
class Finding:
    image: Path
    paragraphs: Sequence[str]
    verdicts: Sequence[Sequence[Verdict]] | None
    """For each paragraph, if they were judged. One that is not in English has none."""
    extras: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {"image": str(self.image), "paragraphs": self.paragraphs}
        if self.verdicts:
            record["sentences"] = [[verdict.as_json() for verdict in some] for some in self.verdicts]
        return record | self.extras

    def as_cells(self) -> dict[str, Any]:
        cells = {}
        for number, paragraph in enumerate(self.paragraphs, 1):
            cells[_numbered("paragraph", number)] = paragraph
            if self.verdicts:
                doubtful = [_marked(verdict) for verdict in self.verdicts[number - 1] if verdict.doubted]
                cells[_numbered("doubtful", number)] = " ".join(doubtful)
        return cells | self.extras

    def as_lines(self) -> list[str]:
        verdicts = self.verdicts or [[]] * len(self.paragraphs)
        pairs = zip(self.paragraphs, verdicts, strict=True)
        return [" ".join(map(_marked, some)) or paragraph for paragraph, some in pairs]


def _marked(verdict: Verdict) -> str:
    return verdict.sentence + (f" [doubtful: {', '.join(verdict.doubted)}]" if verdict.doubted else "")
