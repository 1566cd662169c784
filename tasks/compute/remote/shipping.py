"""Getting input files to the nodes. They are stored by content, so only new ones ever travel."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from paragen.tasks.compute.remote.inputs import files_in
from paragen.tasks.compute.remote.order import Order
from paragen.tasks.compute.remote.storage import Storage
from paragen.tasks.project.full_disk import naming_a_full_disk
from paragen_core.files import file_digest
from paragen_core.outages import OutageError
from paragen_core.progress import log, tracked

Index = dict[str, str]
"""Each file's digest, by its path in the folder that a node will make."""
RESULT, _INPUTS = "result", "inputs.json"
_TRANSFERS_AT_ONCE = 16


def in_parallel[T, R](work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    pool = ThreadPoolExecutor(_TRANSFERS_AT_ONCE)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def send(storage: Storage, files: Mapping[str, Path]) -> Index:
    index = dict(zip(files, in_parallel(file_digest, list(files.values())), strict=True))
    sources, stored = {index[name]: path for name, path in files.items()}, (storage / "files").sizes()
    new = [digest for digest, path in sources.items() if stored.get(digest) != path.stat().st_size]
    uploads = in_parallel(lambda digest: (storage / "files" / digest).upload(sources[digest]), new)
    sent = len(list(tracked(uploads, len(new), "sending files")))
    log.info(f"  {sent:,} files sent to {storage.location}, {len(sources) - sent:,} found there")
    return index


def node_cache() -> Path:
    return Path(os.environ.get("PARAGEN_CACHE_DIR") or user_cache_path("paragen")).expanduser() / "node"


@contextmanager
def received(storage: Storage, index: Index, name: str) -> Iterator[Path]:
    """A scratch folder on this node that holds the files. They also stay in the node's cache."""
    cache = node_cache()
    files, scratch = cache / "files", cache / "scratch" / name

    def fetch(digest: str) -> None:
        if (files / digest).exists():
            return
        stored, unchecked = storage / "files" / digest, scratch / f".{digest}"
        stored.download(unchecked)
        if file_digest(unchecked) != digest:
            stored.delete()
            raise OutageError(f"{stored.location} was damaged, and is deleted. Run again to send it anew.")
        unchecked.replace(files / digest)

    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with naming_a_full_disk(cache):
            files.mkdir(parents=True, exist_ok=True)
            # Workers that share a node fetch each file once.
            with FileLock(cache / "files.lock"):
                list(in_parallel(fetch, sorted(set(index.values()))))
            for path, digest in index.items():
                (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                (scratch / path).hardlink_to(files / digest)
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def send_inputs(order: Order, files: Mapping[str, Path]) -> None:
    (Storage.of_job(order) / _INPUTS).write(json.dumps(send(Storage.of(order), files)).encode())


def received_inputs(order: Order, worker: str) -> AbstractContextManager[Path]:
    index = json.loads((Storage.of_job(order) / _INPUTS).read() or b"")
    return received(Storage.of(order), index, f"{order.id}-{worker}")


def send_result(order: Order, folder: Path) -> None:
    for name, path in files_in([folder], folder).items():
        (Storage.of_job(order) / RESULT / name).upload(path)
