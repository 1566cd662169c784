"""The routes."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Annotated

from fastapi import Depends, FastAPI, File, Form, HTTPException, Request, Response, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel

from paragen.server.access import TOKEN_VARIABLE, has_token, is_local
from paragen.server.batching import Batcher
from paragen_core.serving.describer import Description

MOST_IMAGES, MOST_BYTES, MOST_WAITING = 256, 256 * 2**20, 512


class Paragraph(BaseModel):
    paragraph: str


class Error(BaseModel):
    error: str


class Answer(BaseModel):
    model: str
    results: list[Paragraph | Error]


class Health(BaseModel):
    status: str
    model: str


def create_app(batcher: Batcher, token: str | None) -> FastAPI:
    # Its page takes no script from another site.
    app = FastAPIOffline(
        title="paragen", version=version("paragen"), redoc_url=None, max_body_size=MOST_BYTES
    )

    # Not a dependency of the route, since those run only after the whole upload has been taken in.
    @app.middleware("http")
    async def admit(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if request.method == "POST":
            if token and not has_token(request, token):
                advice = "Send the server's token in the header `Authorization: Bearer TOKEN`."
                return JSONResponse({"detail": advice}, 401, {"WWW-Authenticate": "Bearer"})
            if not token and not is_local(request):
                advice = f"To serve other sites and machines, start the server with {TOKEN_VARIABLE} set."
                return JSONResponse({"detail": advice}, 403)
            if batcher.waiting >= MOST_WAITING:
                return JSONResponse({"detail": "The server is busy. Try again."}, 503, {"Retry-After": "10"})
        return await proceed(request)

    @app.post("/describe", dependencies=[Depends(HTTPBearer())] if token else [])
    async def describe(
        images: Annotated[list[UploadFile], File(description="Image files.")],
        stars: Annotated[int | None, Form(ge=1, le=5, description="For a model that reads ratings.")] = None,
    ) -> Answer:
        """For each image, in order, a paragraph or what is wrong with it."""
        if len(images) > MOST_IMAGES:
            raise HTTPException(413, f"Send at most {MOST_IMAGES} images in one request.")
        described = await asyncio.wrap_future(batcher.submit([image.file for image in images], stars))
        results: list[Paragraph | Error] = [
            Paragraph(paragraph=one.paragraphs[0]) if isinstance(one, Description) else Error(error=str(one))
            for one in described.outcomes
        ]
        return Answer(model=described.model, results=results)

    @app.get("/health")
    async def health() -> Health:
        """Answers once a model has described an image, and also while the server is busy."""
        return Health(status="ok", model=batcher.name)

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    return app
