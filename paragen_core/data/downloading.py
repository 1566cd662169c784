"""Fetching files over HTTP(S): in parallel, resumably, and checked before they get their names."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from paragen_core.errors import UserError
from paragen_core.progress import progress_bar, tracked

Check = Callable[[Path], object]
"""Raises a UserError for a file that is not what was asked for."""


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 416, 429) or error.response.is_server_error
    return isinstance(error, httpx.TransportError) and not isinstance(error, httpx.UnsupportedProtocol)


@dataclass(frozen=True)
class Downloader:
    stall_seconds: float = 30
    attempts: int = 5
    first_pause_seconds: float = 1
    connections: int = 16

    def fetch_one(self, url: str, path: Path, check: Check) -> None:
        with self._client() as client, progress_bar(f"{path.name}, kB") as show:
            if fault := self._fetch(
                client, url, path, check, lambda done, total: show(done // 1000, total // 1000)
            ):
                raise UserError(f"Cannot download {url}: {fault}. Run the command again to go on.")

    def fetch_many(self, urls: Mapping[Path, str], check: Check) -> dict[str, str]:
        """Goes on past failures, and gives what went wrong by address."""
        with self._client() as client, ThreadPoolExecutor(self.connections) as pool:
            faults = pool.map(
                lambda path: self._fetch(client, urls[path], path, check, lambda *_: None), urls
            )
            outcomes = zip(urls.values(), tracked(faults, len(urls), "images"), strict=True)
            return {url: fault for url, fault in outcomes if fault}

    def _client(self) -> httpx.Client:
        # Without content coding, a byte range means the same bytes as those on disk.
        return httpx.Client(
            timeout=self.stall_seconds, follow_redirects=True, headers={"Accept-Encoding": "identity"}
        )

    def _fetch(
        self, client: httpx.Client, url: str, path: Path, check: Check, show: Callable[[int, int], None]
    ) -> str | None:
        if path.exists():
            return None
        if not re.match("https?://", url, re.IGNORECASE):
            return "it is not an HTTP(S) address"
        part = path.parent / ".partial" / path.name
        part.parent.mkdir(parents=True, exist_ok=True)
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            stop=stop_after_attempt(self.attempts),
            wait=wait_exponential(self.first_pause_seconds),
            reraise=True,
        )
        try:
            retrying(_continue_download, client, url, part, show)
            check(part)
        except httpx.HTTPStatusError as error:
            return f"the server answered {error.response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return f"{type(error).__name__}: {error}"
        except UserError as error:
            part.unlink()
            return str(error).replace(str(part), "what was sent")
        part.replace(path)
        return None


def _continue_download(client: httpx.Client, url: str, part: Path, show: Callable[[int, int], None]) -> None:
    have = part.stat().st_size if part.exists() else 0
    with client.stream("GET", url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.unlink(missing_ok=True)
        response.raise_for_status()
        with part.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
            total = file.tell() + int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_bytes():
                file.write(chunk)
                show(file.tell(), total)
