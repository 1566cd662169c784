"""Who may use the server."""

import ipaddress
import os
import secrets

from fastapi import Request

from paragen_core.errors import UserError

TOKEN_VARIABLE = "PARAGEN_TOKEN"
_SHORTEST_TOKEN = 16


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    remedy = (
        f"Set {TOKEN_VARIABLE} to a secret of at least {_SHORTEST_TOKEN} characters, for clients to send."
    )
    if not token and not is_loopback(host):
        raise UserError(f"--host {host} lets other machines in, which needs a credential. {remedy}")
    if 0 < len(token) < _SHORTEST_TOKEN:
        raise UserError(f"That token is short enough to guess. {remedy}")
    return token or None


def has_token(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), os.fsencode(token))


def is_local(request: Request) -> bool:
    """Loopback is also within reach of a proxy, and of any web page that is open on this machine."""
    own = f"{request.url.scheme}://{request.url.netloc}"
    return is_loopback(request.url.hostname) and request.headers.get("origin", own) == own
