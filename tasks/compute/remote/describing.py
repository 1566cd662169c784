"""Describing images on the cluster, from this machine's side."""

import json
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

from paragen.tasks.compute.remote.inputs import as_networks, files_in
from paragen.tasks.compute.remote.jobs import carry_out, new_order, temporary
from paragen.tasks.compute.remote.order import Order, part_file
from paragen.tasks.compute.remote.shipping import RESULT, send, send_inputs
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.compute.remote.writing_worker import MODEL
from paragen.tasks.project.settings import Settings
from paragen_core.data.images import BadImageError
from paragen_core.errors import StageError, UserError
from paragen_core.features.encoder import reopen_encoder
from paragen_core.files import reading
from paragen_core.outages import OutageError
from paragen_core.serving.describer import MOST_AT_ONCE, Description, encoder_of
from paragen_core.serving.zero_shot import zero_shot_encoder


def describe_on_cluster(
    settings: Settings,
    model: Path | None,
    images: Sequence[tuple[Path, int | str | None]],
    stars: int | None = None,
    **options: Any,
) -> Generator[Description | BadImageError]:
    """As `Describer.describe_rated`, in order and as they come. No model means zero-shot.

    `stars` overrides the images' own ratings, which a model that reads none ignores. In place of a
    rating, a text says what is wrong with it.
    """
    assert settings.cluster
    files = as_networks((reopen_encoder(encoder_of(model)) if model else zero_shot_encoder()).files)
    if model:
        files |= {f"{MODEL}/{name}": path for name, path in files_in([model], model).items()}
    faults = {path: fault for path, _ in images if (fault := _fault_of(path))}
    readable = [(path, rating) for path, rating in images if path not in faults]
    with temporary(replace(new_order(settings), kind="describe")) as order:
        send_inputs(order, files)
        digests = send(Storage.of(order), {str(path): path for path, _ in readable})
        rated = [(digests[str(path)], rating) for path, rating in readable]
        parts = list(batched(rated, MOST_AT_ONCE, strict=False))
        for number, part in enumerate(parts):
            (Storage.of_job(order) / part_file(number)).write(json.dumps(part).encode())
        details = {"parts": len(parts), "stars": stars, "options": options}
        with closing(_outcomes(settings.cluster, replace(order, details=details))) as outcomes:
            for path, _ in images:
                if path in faults:
                    yield faults[path]
                elif isinstance(outcome := next(outcomes), str):
                    yield BadImageError(outcome.replace(digests[str(path)], str(path)))
                else:
                    yield Description(**outcome)


def _fault_of(path: Path) -> BadImageError | None:
    try:
        with reading(path), path.open("rb"):
            return None
    except UserError as error:
        return BadImageError(str(error))


def _outcomes(address: str, order: Order) -> Generator[Any]:
    """Closing this stops the job."""
    closed = threading.Event()

    def stop_if_closed() -> None:
        if closed.is_set():
            raise KeyboardInterrupt

    def stored(number: int) -> bytes | None:
        return (Storage.of_job(order) / RESULT / part_file(number)).read()

    def awaited(number: int) -> Any:
        while not job.done():
            with suppress(OutageError):  # the job outlasts a storage that is out of reach just now
                if result := stored(number):
                    return json.loads(result)
            wait([job], timeout=1)
        if not (result := stored(number)):
            job.result()
            raise StageError("The job on the cluster ended without describing every image. Run it again.")
        return json.loads(result)

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(carry_out, address, order, meanwhile=stop_if_closed)
        try:
            for result in map(awaited, range(order.details["parts"])):
                if "error" in result:
                    raise UserError(result["error"])
                yield from result["outcomes"]
        finally:
            closed.set()
