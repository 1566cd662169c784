"""One model for many clients. Requests that wait together are described together."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import IO

from PIL import Image

from paragen_core.data.images import BadImageError
from paragen_core.serving.describer import MOST_AT_ONCE, Describer, Description


@dataclass(frozen=True)
class Described:
    model: str
    outcomes: list[Description | BadImageError]


@dataclass(frozen=True)
class _Request:
    images: Sequence[IO[bytes]]
    """Read only when their turn comes, so that large ones wait on disk."""
    stars: int | None
    answer: Future[Described] = field(default_factory=Future)


class Batcher:
    """One thread both loads and describes: while transformers loads, it changes torch for all threads."""

    name: str
    _describer: Describer

    def __init__(self) -> None:
        self._thread, self._waiting = ThreadPoolExecutor(1), deque[_Request]()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def use(self, name: str, load: Callable[[], Describer]) -> None:
        """Requests wait meanwhile. If the new model cannot describe, this raises, and the old one stays."""

        def change() -> None:
            describer = load()
            # Also loads what is loaded on first use, after which the model's files may go.
            describer.describe([Image.new("RGB", (64, 64), "grey")])
            self.name, self._describer = name, describer

        self._thread.submit(change).result()

    def submit(self, images: Sequence[IO[bytes]], stars: int | None) -> Future[Described]:
        self._waiting.append(request := _Request(images, stars))
        self._thread.submit(self._answer_waiting)
        return request.answer

    def _answer_waiting(self) -> None:
        batch: list[_Request] = []
        while self._waiting and sum(len(request.images) for request in batch) < MOST_AT_ONCE:
            if (request := self._waiting.popleft()).answer.set_running_or_notify_cancel():
                batch.append(request)
        if batch:
            self._answer(batch)

    def _answer(self, batch: Sequence[_Request]) -> None:
        images = ((_content(image), request.stars) for request in batch for image in request.images)
        try:
            outcomes = iter(list(self._describer.describe_rated(images)))
        except Exception as error:
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
                return
        else:
            for request in batch:
                request.answer.set_result(Described(self.name, list(islice(outcomes, len(request.images)))))
            return
        # Whatever one request caused is its own affair. By now the failed batch's memory is free again.
        for request in batch:
            self._answer([request])


def _content(image: IO[bytes]) -> bytes:
    image.seek(0)
    return image.read()
