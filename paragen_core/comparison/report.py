"""The comparison of runs as one HTML page that needs no network, or as CSV."""

import csv
import io

from paragen_core.comparison import charts
from paragen_core.comparison.gathered import Comparison
from paragen_core.comparison.leaderboard import Leaderboard, leaderboard
from paragen_core.comparison.rendering import environment
from paragen_core.spreadsheet import as_text


def html_report(title: str, comparison: Comparison) -> str:
    board = leaderboard(comparison.records)
    return (
        environment()
        .get_template("report.html.j2")
        .render(
            title=title,
            board=board,
            comparison=comparison,
            parameter_charts=charts.parameter_charts(board),
            curves=charts.learning_curves(board),
            champion_chart=charts.champion_chart(board, comparison.events),
        )
    )


def csv_report(board: Leaderboard) -> str:
    names = list(dict.fromkeys(name for row in board.rows for name in row.scored.figures))
    tested = list(dict.fromkeys(name for row in board.rows for name in row.test))
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(
        [
            *("rank", "run_id", "name", *board.differing, "val_selection"),
            *(f"val_{name}" for name in names),
            *(f"test_{name}" for name in tested),
            *("seeds", "lowest_seed", "highest_seed", "author", "champion"),
        ]
    )
    for row in board.rows:
        run, seeds = row.run, row.seed_scores
        table.writerow(
            [
                row.rank,
                *map(as_text, [run.id, row.name, *(run.params.get(key, "") for key in board.differing)]),
                *(row.score, *map(row.scored.figures.get, names), *map(row.test.get, tested)),
                *(len(seeds), min(seeds), max(seeds), as_text(run.author), row.is_champion),
            ]
        )
    return text.getvalue()
