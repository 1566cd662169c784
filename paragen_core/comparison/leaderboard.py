"""Ranking runs. Sweeps, reports and the live pages all take their winner and their verdict from here."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from paragen_core.comparison.diagnosis import diagnose
from paragen_core.comparison.findings import verdict
from paragen_core.comparison.leads import Lead, Scored, lead, length_free, mean_figures
from paragen_core.comparison.names import without_seed
from paragen_core.comparison.runs import (
    RunRecord,
    can_be_paired,
    comparable,
    differing_parameters,
    ranking_scores,
)
from paragen_core.evaluation.bootstrap import interval, intervals
from paragen_core.evaluation.results import FIGURE_LABELS, Figures, Results, selection_score

SEED = "train.seed"
_NOT_OF_THE_MODEL = (SEED, "generate.splits", "evaluate.")
_COLUMNS = (
    *("fidelity", "supported", "coverage", "colour_agreement", "chair_i", "object_recall"),
    *("meteor", "cider", "cider_no_length", "words", "bleu_1", "bleu_4"),
    *("repeated_4grams", "broken_sentences", "restating_sentences", "contradicting_sentences"),
)


@dataclass(frozen=True)
class Row:
    """One model, or the mean over one recipe's seeds."""

    runs: Sequence[RunRecord]
    """A run for each seed, oldest first."""
    scored: Scored
    selection: Sequence[str]
    rank: int = 0

    @property
    def run(self) -> RunRecord:
        """The one that stands for the row. Not the best seed's, whose score would be too good."""
        return self.runs[0]

    @property
    def name(self) -> str:
        return without_seed(self.run.name) if len(self.runs) > 1 else self.run.name

    @property
    def is_champion(self) -> bool:
        return any(run.is_champion for run in self.runs)

    @property
    def score(self) -> float:
        return selection_score(self.scored.figures, self.selection)

    @property
    def seed_scores(self) -> list[float]:
        return self.scored.by_seed(self.selection)

    @cached_property
    def bounds(self) -> list[float]:
        return interval(self.scored.resampled(self.selection))

    @cached_property
    def intervals(self) -> dict[str, list[float]]:
        return intervals(self.scored.resamples) if len(self.runs) > 1 else self.run.results.intervals["val"]

    @cached_property
    def test(self) -> Figures:
        """Empty unless every seed was scored on test."""
        tested = [run.results.scores.get("test", {}) for run in self.runs]
        return mean_figures(tested) if all(tested) else {}

    @cached_property
    def results(self) -> Results:
        """On validation."""
        own = [run.results for run in self.runs]
        controls = {
            name: mean_figures([one.controls["val"][name] for one in own]) for name in own[0].controls["val"]
        }
        tables = {"val": self.scored.figures}, {"val": self.intervals}, {"val": controls}
        return Results(*tables, own[0].references)


@dataclass(frozen=True)
class Leaderboard:
    rows: Sequence[Row]
    """Best first, on validation."""
    selection: Sequence[str]
    """The scores whose mean ranks them."""
    wanted: Sequence[str]
    """Those that would, if all runs had them from one judge."""

    @property
    def winner(self) -> Row:
        return self.rows[0]

    @property
    def runs(self) -> list[RunRecord]:
        return [run for row in self.rows for run in row.runs]

    @property
    def has_seeds(self) -> bool:
        return any(len(row.runs) > 1 for row in self.rows)

    @cached_property
    def rivals(self) -> Sequence[Row]:
        """The rows that the winner can be tested against."""
        return self.rows[1:] if can_be_paired(self.runs) else []

    @cached_property
    def findings(self) -> list[str]:
        others = [row.scored for row in self.rivals]
        return [
            *verdict(self.winner.scored, others, self.selection),
            *diagnose(self.winner.results, self.selection, self.winner.run.params),
        ]

    @cached_property
    def columns(self) -> dict[str, str]:
        """The labels of the scores to show beside the selection score."""
        known = {name for row in self.rows for name, value in row.scored.figures.items() if value is not None}
        return {name: FIGURE_LABELS[name] for name in _COLUMNS if name in known and [name] != self.selection}

    @cached_property
    def differing(self) -> list[str]:
        return differing_parameters([row.run for row in self.rows])

    @cached_property
    def leads(self) -> dict[str, list[Lead | None]]:
        """By what is compared, the winner's lead over each rival. None where the rival lacks the score."""
        best = self.winner.scored
        compared = {"lead in selection score": self.selection}
        if "cider" in self.selection:
            compared["lead without CIDEr's length penalty"] = length_free(self.selection)
        if "supported" in best.resamples:
            compared["lead in supported claims"] = ["supported"]
        return {
            label: [
                lead(best, row.scored, names) if set(names) <= set(row.scored.resamples) else None
                for row in self.rivals
            ]
            for label, names in compared.items()
        }


def leaderboard(records: Sequence[RunRecord]) -> Leaderboard:
    """Of equal scores, the older ranks first."""
    runs = comparable(one_per_model(records))
    selection = ranking_scores(runs)
    rows = [Row(seeds, Scored.mean([run.scored for run in seeds]), selection) for seeds in _by_recipe(runs)]
    rows.sort(key=lambda row: -row.score)
    return Leaderboard([replace(row, rank=n) for n, row in enumerate(rows, 1)], selection, runs[0].selection)


def one_per_model(records: Sequence[RunRecord]) -> list[RunRecord]:
    """A model that was scored again, as with another judge, has its newest scores."""
    scorings: dict[Hashable, list[RunRecord]] = defaultdict(list)
    for record in records:
        scorings[record.model or record.id, record.val_version].append(record)
    return [_newest(sorted(twins, key=lambda run: run.started)) for twins in scorings.values()]


def _newest(twins: Sequence[RunRecord]) -> RunRecord:
    """Under the id and the name of the one that was decided on, if any."""
    known = max(reversed(twins), key=lambda run: (run.is_champion, bool(run.decision)))
    identity = {name: getattr(known, name) for name in ("id", "name", "is_champion", "decision", "reason")}
    swept = {key: is_log for run in twins for key, is_log in run.swept.items()}
    return replace(twins[-1], started=twins[0].started, swept=swept, **identity)


def _by_recipe(runs: Sequence[RunRecord]) -> list[list[RunRecord]]:
    """Runs that differ in their seed alone, unless a sweep asked which seed is best."""
    groups: dict[Hashable, list[RunRecord]] = defaultdict(list)
    repeats: Counter[Hashable] = Counter()
    for run in sorted(runs, key=lambda run: (run.started, run.id)):
        if SEED not in run.params or SEED in run.swept:
            groups[run.id].append(run)
            continue
        own = frozenset(pair for pair in run.params.items() if not pair[0].startswith(_NOT_OF_THE_MODEL))
        recipe = run.origin, own
        repeats[recipe, run.params[SEED]] += 1  # as on another machine; that is no further seed
        groups[recipe, repeats[recipe, run.params[SEED]]].append(run)
    return list(groups.values())
