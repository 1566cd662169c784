"""The model that waits for approval."""

from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from paragen.pages.access import RememberedName, checked_name, remember
from paragen.pages.site import ThisSite
from paragen.pages.win_rates import by_rival, win_rate
from paragen.tasks.tracking.approval import approve, can_be_approved, refuse
from paragen.tasks.tracking.decisions import decisions
from paragen.tasks.tracking.run_paragraphs import in_common
from paragen_core.errors import UserError
from paragen_core.evaluation.results import FIGURE_LABELS

router = APIRouter()
_EXAMPLES = 6
_one_at_a_time = Lock()


@router.get("/decision")
def pending(request: Request, site: ThisSite, name: RememberedName) -> Response:
    registry = site.registry
    version, champion = registry.pending(), registry.champion()
    values = {
        "version": version,
        "champion": champion,
        "events": decisions(site.tracker, site.tracker.runs("tags.decision != ''")),
    }
    if not version:
        return site.page(request, "decision", **values)
    runs = [site.tracker.client.get_run(str(one.run_id)) for one in (version, champion) if one]
    ids = [run.info.run_id for run in runs]
    examples = [all_ for all_ in in_common(*map(site.paragraphs.of, ids)) if any(w.has_image for w in all_)]
    return site.page(
        request,
        "decision",
        runs=runs,
        labels={key: label for key, label in FIGURE_LABELS.items() if f"val_{key}" in runs[0].data.metrics},
        examples=examples[:_EXAMPLES],
        people=win_rate(by_rival(site.votes.all(), ids[0]).get(ids[-1], []), ids[:1]),
        can_be_approved=can_be_approved(registry, version),
        name=name,
        **values,
    )


@router.post("/decision")
def decide(
    site: ThisSite,
    version: Annotated[str, Form()],
    choice: Annotated[Literal["approve", "refuse"], Form()],
    name: Annotated[str, Form()] = "",
) -> Response:
    """The form names the version that its reader saw, which another may have replaced since."""
    name, registry = checked_name(name), site.registry
    with _one_at_a_time:
        seen = next((one for one in registry.versions() if str(one.version) == version), None)
        if not seen:
            raise UserError(f"There is no version {version}.")
        (approve if choice == "approve" else refuse)(registry, seen, name)
    response = RedirectResponse("/decision", 303)
    remember(response, name)
    return response
