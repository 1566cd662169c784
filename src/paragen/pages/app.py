"""Putting the pages together. `paragen up` starts this with uvicorn."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from paragen.pages import deciding, describing, ranking, reading, voting
from paragen.pages.access import HEALTH, guard
from paragen.pages.site import Site
from paragen.tasks.project.folder import Project
from paragen.tasks.project.programs import collect_garbage_seldom
from paragen.tasks.tracking.tracker import as_tracking_error
from paragen_core.errors import UserError
from paragen_core.outages import OutageError

_FORM_FIELDS_BYTES = 2**16


def create_app(project: Project | None = None) -> FastAPI:
    collect_garbage_seldom()
    site = Site(project or Project.find())
    app = FastAPI(openapi_url=None, max_body_size=describing.MOST_BYTES + _FORM_FIELDS_BYTES)
    app.state.site, app.state.champion = site, describing.ChampionWriter(site)
    app.middleware("http")(guard(site.project.password))
    app.get(HEALTH)(lambda: "ok")
    for pages in (ranking, reading, voting, deciding, describing):
        app.include_router(pages.router)

    def explain(request: Request, error: Exception) -> Response:
        status, message = _explained(error)
        return site.page(request, "message", status, message=message)

    for kind in (UserError, HTTPException, RequestValidationError, MlflowException, SQLAlchemyError):
        app.add_exception_handler(kind, explain)
    return app


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, describing.TOO_LARGE if error.status_code == 413 else f"{error.detail}."
    if isinstance(error, RequestValidationError):
        return 400, " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
    if not isinstance(error, UserError):
        error = as_tracking_error(error)
    return 503 if isinstance(error, OutageError) else 400, str(error)
