"""A run's paragraphs beside their images."""

import math
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from mlflow.entities import ViewType

from paragen.pages.site import ThisSite
from paragen.pages.win_rates import by_rival, win_rate
from paragen.tasks.tracking.run_paragraphs import Written
from paragen.tasks.tracking.run_references import finished_run
from paragen_core.comparison.runs import selection_of

router = APIRouter()
_ON_A_PAGE = 50


def _doubts(written: Written) -> int:
    return sum(len(sentence["doubted"]) for sentence in written.sentences)


@router.get("/runs/{reference}")
def paragraphs(
    request: Request,
    site: ThisSite,
    reference: str,
    order: Literal["shuffled", "worst", "doubtful"] = "shuffled",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    run, champion = finished_run(site.tracker, reference), site.registry.champion()
    run_id = run.info.run_id
    # They are stored by their images' digests, which is as good as shuffled, and the same for every run.
    written = site.paragraphs.of(run_id)
    if order == "worst":
        written.sort(key=lambda one: math.inf if one.score is None else one.score)
    elif order == "doubtful":
        written.sort(key=_doubts, reverse=True)
    pages = math.ceil(len(written) / _ON_A_PAGE)
    if page > pages:
        raise HTTPException(404, f"This run has no page {page}")
    votes = by_rival(site.votes.all(), run_id)
    # Unlike get_run, a search passes over a rival that `mlflow gc` has purged.
    rivals = [
        (rival.info, win_rate(votes[rival_id], [run_id]))
        for rival_id in votes
        for rival in site.tracker.client.search_runs(
            [site.tracker.experiment], f"run_id = {rival_id!r}", ViewType.ALL
        )
    ]
    return site.page(
        request,
        "run",
        run=run,
        is_champion=bool(champion and champion.run_id == run_id),
        selection=selection_of(run.data.params),
        written=written,
        shown=written[(page - 1) * _ON_A_PAGE : page * _ON_A_PAGE],
        order=order,
        page=page,
        pages=pages,
        rivals=rivals,
    )


@router.get("/runs/{run_id}/image")
def image(site: ThisSite, run_id: str, name: str) -> Response:
    if not (jpeg := site.paragraphs.jpeg(run_id, name)):
        raise HTTPException(404, "There is no such image")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
