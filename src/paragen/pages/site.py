"""What all pages share: the project, what has been read of it, and the templates."""

from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import PackageLoader

from paragen.pages.access import LONGEST_NAME
from paragen.pages.votes import Votes
from paragen.tasks.project.folder import Project
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.run_paragraphs import ParagraphReader
from paragen.tasks.tracking.run_records import Records
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.rendering import environment


class Site:
    def __init__(self, project: Project) -> None:
        self.project, self.votes = project, Votes(project.state / "votes.db")
        self._templates = environment(PackageLoader("paragen.pages"))

    # On first use, so that the pages start, and can say so, while MLflow is down.
    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self.project)

    @property
    def registry(self) -> Registry:
        return Registry(self.tracker)

    @cached_property
    def records(self) -> Records:
        return Records(self.tracker)

    @cached_property
    def paragraphs(self) -> ParagraphReader:
        return ParagraphReader(self.records)

    def page(self, request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        shared = {"project": self.project.name, "nonce": request.state.nonce, "longest_name": LONGEST_NAME}
        text = self._templates.get_template(f"{template}.html.j2").render(
            shared | values, path=request.url.path
        )
        return HTMLResponse(text, status)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]
