"""The blind comparison of two runs. Only the server knows which side is whose."""

import csv
import io
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from paragen.pages.access import RememberedName, checked_name, remember
from paragen.pages.site import Site, ThisSite
from paragen.pages.votes import Pair, Vote
from paragen.pages.win_rates import win_rate
from paragen.tasks.tracking.keys import PUBLISHED
from paragen.tasks.tracking.run_paragraphs import Written, in_common
from paragen.tasks.tracking.run_references import finished_run
from paragen_core.errors import UserError
from paragen_core.files import value_digest
from paragen_core.spreadsheet import as_text

router = APIRouter()


@router.get("/compare")
def choose(request: Request, site: ThisSite, name: RememberedName, a: str = "", b: str = "") -> Response:
    runs, champion = site.tracker.runs_tagged(PUBLISHED, "true"), site.registry.champion()
    champion_id = champion.run_id if champion else None
    # The newest run against the champion, unless the link names others.
    ids = [run.info.run_id for run in runs]
    a = a or next((i for i in ids if i not in (champion_id, b)), "")
    b = b or next((i for i in [champion_id, *ids] if i and i != a), "")
    return site.page(request, "choose", runs=runs, champion=champion_id, a=a, b=b, name=name)


@router.post("/compare")
def begin(
    site: ThisSite, a: Annotated[str, Form()], b: Annotated[str, Form()], name: Annotated[str, Form()] = ""
) -> Response:
    response = _to_ballot(_pair(site, a, b))
    remember(response, checked_name(name))
    return response


@router.get("/compare/{a}/{b}")
def ballot(request: Request, site: ThisSite, name: RememberedName, a: str, b: str) -> Response:
    pair = _pair(site, a, b)
    if not name:
        return RedirectResponse(f"/compare?a={pair[0]}&b={pair[1]}", 303)
    contested, judged = _contested(site, pair), site.votes.judged(name, pair)
    values = {"pair": pair, "name": name, "done": len(judged & contested.keys()), "total": len(contested)}
    # Each voter has an order of their own, so that a team covers more images.
    image = min(contested.keys() - judged, key=lambda image: _lot(site, name, pair, image), default=None)
    if image is None:
        return site.page(request, "ballot", shown=None, **values)
    written = contested[image]
    paragraphs = [written[run_id].paragraph for run_id in _sides(site, name, pair, image)]
    shown = next(one for one in written.values() if one.has_image)
    return site.page(request, "ballot", shown=shown, paragraphs=paragraphs, **values)


@router.post("/compare/{a}/{b}")
def vote(
    site: ThisSite,
    a: str,
    b: str,
    voter: Annotated[str, Form()],
    choice: Annotated[Literal["left", "right", "tie", "undo"], Form()],
    image: Annotated[str, Form()] = "",
) -> Response:
    """The voter comes with the ballot, since the sides are theirs, whoever has used the browser since."""
    pair, voter = _pair(site, a, b), checked_name(voter)
    if choice == "undo":
        site.votes.take_back(voter, pair)
    elif image not in _contested(site, pair):
        raise UserError("That image is not part of this comparison.")
    else:
        left, right = _sides(site, voter, pair, image)
        site.votes.cast(Vote(voter, *pair, image, {"left": left, "right": right}.get(choice)))
    return _to_ballot(pair)


@router.get("/compare/{a}/{b}/result")
def result(request: Request, site: ThisSite, a: str, b: str) -> Response:
    pair = _pair(site, a, b)
    votes = [vote for vote in site.votes.all() if (vote.first, vote.second) == pair]
    voters = {vote.voter.lower(): vote.voter for vote in votes}
    groups = [("everyone", votes)] if votes else []
    groups += [
        (name, [vote for vote in votes if vote.voter.lower() == key]) for key, name in sorted(voters.items())
    ]
    rows = [(name, [win_rate(own, [run_id]) for run_id in pair]) for name, own in groups]
    runs = [site.tracker.client.get_run(run_id).info for run_id in pair]
    return site.page(request, "result", pair=pair, runs=runs, rows=rows)


@router.get("/votes.csv")
def table(site: ThisSite) -> Response:
    text = io.StringIO()
    rows = [[as_text(value or "") for value in vars(vote).values()] for vote in site.votes.all()]
    csv.writer(text).writerows([["voter", "first_run", "second_run", "image", "winner"], *rows])
    return Response(text.getvalue(), media_type="text/csv", headers={"Content-Disposition": "attachment"})


def _pair(site: Site, a: str, b: str) -> Pair:
    first, second = sorted(finished_run(site.tracker, reference).info.run_id for reference in (a, b))
    if first == second:
        raise UserError("Choose two different runs.")
    return first, second


def _to_ballot(pair: Pair) -> Response:
    return RedirectResponse(f"/compare/{pair[0]}/{pair[1]}", 303)


def _contested(site: Site, pair: Pair) -> dict[str, dict[str, Written]]:
    """By image and run, wherever there is something to see and to choose."""
    shared = in_common(*map(site.paragraphs.of, pair))
    seen = [both for both in shared if any(one.has_image for one in both)]
    if not seen:
        raise UserError("These runs have no stored validation image in common. Choose runs on the same data.")
    return {a.name: dict(zip(pair, (a, b), strict=True)) for a, b in seen if a.paragraph != b.paragraph}


def _lot(site: Site, voter: str, pair: Pair, image: str) -> str:
    """Random, and the same after a reload or a restart. The password keeps a voter from working it out."""
    return value_digest([site.project.password, voter.lower(), pair, image])


def _sides(site: Site, voter: str, pair: Pair, image: str) -> Pair:
    # The lot's first digits give the order, so its last must give the side.
    return pair if int(_lot(site, voter, pair, image)[-1], 16) % 2 else (pair[1], pair[0])
