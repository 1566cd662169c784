"""The champion's paragraph about a photograph that someone drops in."""

import io
from functools import partial
from threading import BoundedSemaphore, Lock
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, File, Form, HTTPException, Request, Response, UploadFile
from mlflow.entities.model_registry import ModelVersion

import paragen
from paragen.pages.site import Site, ThisSite
from paragen.tasks.tracking.model_references import downloaded_model
from paragen_core.comparison.runs import reads_stars
from paragen_core.errors import UserError
from paragen_core.serving.opening import Opened, opened

if TYPE_CHECKING:
    from paragen_core.serving.describer import Describer

router = APIRouter()
MOST_BYTES, _MOST_WAITING, _LONGEST_SIDE = 32 * 2**20, 8, 900
TOO_LARGE = f"That file is too large. Choose one of at most {MOST_BYTES // 2**20} MB."


class ChampionWriter:
    """Loads a champion when it is first asked, so that pages which nobody asks cost no memory."""

    def __init__(self, site: Site) -> None:
        self._site, self._turn, self._places = site, Lock(), BoundedSemaphore(_MOST_WAITING)
        self._loaded: dict[str, Describer] = {}

    def write(self, champion: ModelVersion, content: bytes, stars: int | None) -> tuple[str, bytes]:
        """The paragraph, and the picture as a JPEG, since browsers cannot show every format."""
        if not self._places.acquire(blocking=False):
            raise HTTPException(503, "Many photographs are waiting. Try again")
        try:
            with self._turn:
                image = opened(content)
                paragraph = self._describe(str(champion.run_id), image, stars)
                image.picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                image.picture.save(jpeg := io.BytesIO(), "JPEG")
                return paragraph, jpeg.getvalue()
        finally:
            self._places.release()

    def _describe(self, run_id: str, image: Opened, stars: int | None) -> str:
        if run_id in self._loaded:
            return self._loaded[run_id].describe([image], stars=stars)[0]
        self._loaded.clear()
        with downloaded_model(self._site.tracker.client, run_id) as folder:
            describer = paragen.load(folder)
            # Parts of a model are read on first use, so its files stay until then.
            (paragraph,) = describer.describe([image], stars=stars)
        self._loaded[run_id] = describer
        return paragraph


@router.get("/describe")
def form(request: Request, site: ThisSite) -> Response:
    return _page(request, site, site.registry.champion())


@router.post("/describe")
def describe(
    request: Request,
    site: ThisSite,
    photograph: Annotated[UploadFile, File()],
    stars: Annotated[int | None, Form(ge=1, le=5)] = None,
) -> Response:
    page = partial(_page, request, site, champion := site.registry.champion(), stars=stars)
    if not champion:
        return page(status=409)
    if (photograph.size or 0) > MOST_BYTES:
        return page(status=413, error=TOO_LARGE)
    try:
        paragraph, jpeg = request.app.state.champion.write(champion, photograph.file.read(), stars)
    except UserError as error:
        return page(status=400, error=f"{photograph.filename}: {error}")
    return page(answer={"paragraph": paragraph, "jpeg": jpeg, "file": photograph.filename})


def _page(
    request: Request,
    site: Site,
    champion: ModelVersion | None,
    status: int = 200,
    error: str = "",
    answer: dict[str, object] | None = None,
    stars: int | None = None,
) -> Response:
    record = champion and site.records.by_id(str(champion.run_id))
    return site.page(
        request,
        "describe",
        status,
        champion=champion,
        record=record,
        reads_stars=bool(record and reads_stars(record)),
        most_bytes=MOST_BYTES,
        too_large=TOO_LARGE,
        error=error,
        answer=answer,
        stars=stars,
    )
