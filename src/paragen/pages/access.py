"""Who may see the pages, and what a browser may do with them."""

import base64
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Cookie, Depends, Request, Response
from fastapi.responses import PlainTextResponse

from paragen.tasks.servers.launching import USER
from paragen_core.errors import UserError

HEALTH = "/health"
LONGEST_NAME = 60
_NAME_COOKIE, _YEAR = "paragen_name", 365 * 24 * 3600
_POLICY = (
    "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
Proceed = Callable[[Request], Awaitable[Response]]


def guard(password: str) -> Callable[[Request, Proceed], Awaitable[Response]]:
    """A middleware, since a route's dependencies run only after a whole upload has been taken in."""
    credentials = base64.b64encode(f"{USER}:{password}".encode())

    async def admit(request: Request, proceed: Proceed) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() == "basic" and secrets.compare_digest(given.encode("latin-1"), credentials)
        if not is_known and request.scope["path"] != HEALTH:
            advice = f"Sign in as {USER}, with the password of `paragen up`."
            return PlainTextResponse(
                advice, 401, {"WWW-Authenticate": 'Basic realm="paragen", charset="UTF-8"'}
            )
        if request.method not in ("GET", "HEAD") and _is_foreign(request):
            return PlainTextResponse("A page of another site cannot change anything here.", 403)
        request.state.nonce = secrets.token_urlsafe()
        response = await proceed(request)
        response.headers.setdefault("Content-Security-Policy", _POLICY.format(nonce=request.state.nonce))
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    return admit


def _is_foreign(request: Request) -> bool:
    """A browser adds the password to a request from any site, and names that site. A script names none."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def checked_name(typed: str) -> str:
    """The team shares one password, so people say who they are."""
    name = " ".join(typed.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"Give your name, in 1 to {LONGEST_NAME} characters.")
    return name


def remember(response: Response, name: str) -> None:
    response.set_cookie(_NAME_COOKIE, quote(name, safe=""), _YEAR, httponly=True, samesite="lax")


def _remembered(name: Annotated[str, Cookie(alias=_NAME_COOKIE)] = "") -> str:
    return unquote(name)


RememberedName = Annotated[str, Depends(_remembered)]
