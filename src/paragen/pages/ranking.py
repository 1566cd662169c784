"""The leaderboard as it is now, with what people prefer."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from paragen.pages.site import ThisSite
from paragen.pages.win_rates import win_rate
from paragen.tasks.tracking.gathering import gather
from paragen.tasks.tracking.keys import PUBLISHED
from paragen_core.comparison.leaderboard import Row, leaderboard
from paragen_core.comparison.report import html_report
from paragen_core.comparison.runs import RunRecord
from paragen_core.files import value_digest

router = APIRouter()


@router.get("/")
def ranking(request: Request, site: ThisSite) -> Response:
    values = {"state": state(site), "pending": site.registry.pending()}
    tracker = site.tracker
    if not tracker.client.search_runs([tracker.experiment], f"tags.`{PUBLISHED}` = 'true'", max_results=1):
        return site.page(request, "ranking", board=None, **values)
    comparison, votes = gather(site.records), site.votes.all()
    board = leaderboard(comparison.records)
    rates = {row.run.id: win_rate(votes, _runs_of(row, comparison.records)) for row in board.rows}
    return site.page(request, "ranking", board=board, comparison=comparison, win_rates=rates, **values)


def _runs_of(row: Row, records: Sequence[RunRecord]) -> set[str]:
    """A model that was scored again keeps its votes."""
    models = {run.model or run.id for run in row.runs}
    return {record.id for record in records if (record.model or record.id) in models}


@router.get("/state")
def state(site: ThisSite) -> str:
    """Changes when a run ends or a decision is made. An open leaderboard asks often, so it reads little."""
    tracker, champion = site.tracker, site.registry.champion()
    last = tracker.client.search_runs([tracker.experiment], max_results=1, order_by=["end_time DESC"])
    runs = [(run.info.run_id, run.info.end_time, PUBLISHED in run.data.tags) for run in last]
    decided = [version.tags.get("decision") for version in site.registry.versions()]
    return value_digest([runs, decided, champion and champion.run_id])


@router.get("/report")
def report(site: ThisSite) -> Response:
    """`paragen report`'s file, which brings a policy of its own."""
    text = html_report(site.project.name, gather(site.records))
    return HTMLResponse(text, headers={"Content-Security-Policy": "frame-ancestors 'none'"})
