"""The parameters that are worth a chart: what was swept, and what else varies within a preset."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from paragen_core.comparison.leaderboard import Leaderboard, Row
from paragen_core.comparison.names import short_key, short_value, stored_value
from paragen_core.comparison.runs import differing_parameters, setting

_ALPHA, _BETA = "train.model.coupling.alpha", "train.model.coupling.beta"
_MOST_UNSWEPT = 6
_LOG_FROM = 20
"""The ratio of the largest value to the smallest."""


@dataclass(frozen=True)
class Dimension:
    label: str
    values: Sequence[tuple[Row, float | str]]
    """All numbers or all text, in order of rank."""
    was_swept_on_log_scale: bool = False

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values[0][1], str)

    @property
    def levels(self) -> list[float | str]:
        distinct = list(dict.fromkeys(value for _, value in self.values))
        return sorted(distinct) if self.is_numeric else distinct

    @property
    def is_log(self) -> bool:
        if not self.is_numeric or (least := float(self.levels[0])) <= 0:
            return False
        return self.was_swept_on_log_scale or float(self.levels[-1]) >= _LOG_FROM * least

    def places(self) -> list[float]:
        """Rows of one value stand side by side, within a third of the gap to the next value."""
        levels, is_log = self.levels, self.is_log
        centres = {level: float(level if self.is_numeric else n) for n, level in enumerate(levels)}
        centres = {level: math.log(x) if is_log else x for level, x in centres.items()}
        width = min(b - a for a, b in pairwise(centres.values())) / 3
        sizes, seen, places = Counter(value for _, value in self.values), Counter[float | str](), {}
        for row, value in sorted(self.values, key=lambda pair: pair[0].run.id):  # by rank would fake a slope
            room = width * min(1, sizes[value] / 8)
            places[row.rank] = centres[value] + room * ((seen[value] + 0.5) / sizes[value] - 0.5)
            seen[value] += 1
        return [math.exp(place) if is_log else place for _, place in sorted(places.items())]


def dimensions(board: Leaderboard) -> list[Dimension]:
    rows = board.rows
    swept = {key: is_log for row in rows for key, is_log in row.run.swept.items() if key in board.differing}
    by_preset = defaultdict(list)
    for row in rows:
        by_preset[row.run.preset].append(row.run)
    presets_varying = defaultdict(list)
    for preset, runs in by_preset.items():
        for key in differing_parameters(runs):
            presets_varying[key].append(preset)
    unswept = [key for key in presets_varying if key not in swept and _is_of_the_model(key, board)]
    keys = [*swept, *unswept[:_MOST_UNSWEPT]]
    found = [Dimension("preset", [(row, row.run.preset or "added") for row in rows])]
    if {_ALPHA, _BETA} <= set(keys):  # only their ratio matters
        keys = [key for key in keys if key not in (_ALPHA, _BETA)]
        ratios = [(row, _ratio(row)) for row in rows]
        found.append(_dimension("beta / alpha", ratios, swept.get(_BETA, False)))
    for key in keys:
        own = [row for row in rows if key in swept or row.run.preset in presets_varying[key]]
        values = [(row, setting(row.run, key)) for row in own]
        found.append(_dimension(short_key(key, keys), values, swept.get(key, False)))
    return [dimension for dimension in found if dimension.values and len(dimension.levels) > 1]


def _is_of_the_model(key: str, board: Leaderboard) -> bool:
    is_mirrored = key.replace("train.selection.", "generate.", 1) in set(board.differing) - {key}
    is_seed = key == "train.seed"
    return not (is_mirrored or is_seed or key.startswith(("evaluate.", "prepare.source.")))


def _ratio(row: Row) -> str | None:
    if not (params := row.run.params).keys() >= {_ALPHA, _BETA}:
        return None
    return str(float(params[_BETA]) / alpha) if (alpha := float(params[_ALPHA])) else "infinite"


def _dimension(label: str, texts: Sequence[tuple[Row, str | None]], is_log: bool) -> Dimension:
    """Without the rows that lack the parameter, or have its section switched off."""
    values = [(row, stored_value(text)) for row, text in texts if text not in (None, "none")]
    if all(type(value) in (int, float) for _, value in values):
        return Dimension(label, [(row, float(value)) for row, value in values], is_log)
    return Dimension(label, [(row, short_value(value)) for row, value in values])
