"""Starting the server."""

import socket
from threading import Event, Thread

import uvicorn

from paragen.server.api import create_app
from paragen.server.batching import Batcher
from paragen.server.following import bring_in, follow
from paragen.tasks.tracking.chosen_model import default_model, moving_reference
from paragen_core.errors import UserError
from paragen_core.progress import log


def run_server(reference: str | None, host: str, port: int, token: str | None) -> None:
    """Ends at Ctrl-C or SIGTERM, once the requests under way have their answers."""
    is_v6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}: {error.strerror}. Check --host and --port.") from None
    with listener:
        batcher, stopped, newest = Batcher(), Event(), moving_reference(reference)
        bring_in(batcher, (newest and newest()) or reference or default_model())
        if newest:
            Thread(target=follow, args=(batcher, newest, stopped), daemon=True).start()
        address = f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}"
        log.info(f"Serving POST {address}/describe. Try it at {address}/docs")
        try:
            uvicorn.Server(uvicorn.Config(create_app(batcher, token), log_level="warning")).run([listener])
        finally:
            stopped.set()
