"""The folder or S3 prefix through which this machine and the nodes exchange files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from pyarrow import fs

from paragen.tasks.compute.remote.order import Order
from paragen_core.files import replacing
from paragen_core.outages import OutageError

S3 = "s3://"
_CHUNK_BYTES = 2**23


def s3_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


@cache
def _s3(bucket: str, endpoint: str | None) -> Any:
    # Left on, the AWS library asks the cloud's metadata address for a region and for credentials.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
    return fs.S3FileSystem(region=region, endpoint_override=endpoint, connect_timeout=10, request_timeout=60)


@dataclass(frozen=True)
class Storage:
    """A file or a folder there. Each machine uses its own credentials: none travel with a job."""

    location: str
    endpoint: str | None = None

    @classmethod
    def of(cls, order: Order) -> Storage:
        """A node may know the S3 server by another address. If it knows none, it must not turn to AWS."""
        return cls(order.storage, s3_endpoint() or order.s3_endpoint)

    @classmethod
    def of_job(cls, order: Order) -> Storage:
        return cls.of(order) / "jobs" / order.id

    def __truediv__(self, name: str) -> Storage:
        return replace(self, location=f"{self.location}/{name}")

    def sizes(self) -> dict[str, int]:
        """Of the files in and under this folder."""
        with self._using() as system:
            found = system.get_file_info(fs.FileSelector(self._path, allow_not_found=True, recursive=True))
        sizes = {file.path.removeprefix(f"{self._path}/"): file.size for file in found if file.is_file}
        # Passes over drafts, and any name that would lead out of the folder that it is fetched into.
        return {name: size for name, size in sizes.items() if name[0] != "/" and "/." not in f"/{name}"}

    def read(self) -> bytes | None:
        with self._using() as system, suppress(FileNotFoundError), system.open_input_file(self._path) as file:
            return bytes(file.read())
        return None

    def write(self, content: bytes) -> None:
        with self._writing() as file:
            file.write(content)

    def upload(self, source: Path) -> None:
        with source.open("rb") as original:
            self.upload_open(original)

    def upload_open(self, original: BinaryIO) -> None:
        with self._writing() as file:
            shutil.copyfileobj(original, file, _CHUNK_BYTES)

    def download(self, target: Path) -> None:
        with replacing(target) as draft, draft.open("wb") as copy:
            for chunk in self._chunks():
                copy.write(chunk)

    def download_folder(self, target: Path) -> list[str]:
        names = sorted(self.sizes())
        for name in names:
            (self / name).download(target / name)
        return names

    def delete(self) -> None:
        with self._using() as system, suppress(FileNotFoundError):
            system.delete_file(self._path)

    def delete_folder(self) -> None:
        with self._using() as system, suppress(FileNotFoundError):
            system.delete_dir(self._path)

    @property
    def _path(self) -> str:
        return self.location.removeprefix(S3)

    def _chunks(self) -> Iterator[bytes]:
        with self._using() as system, system.open_input_file(self._path) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        """No reader sees half a file: S3 shows an object only once it is closed."""
        with self._using() as system:
            if self.location.startswith(S3):
                with system.open_output_stream(self._path, compression=None) as file:
                    yield file
            else:
                with replacing(Path(self._path)) as draft, draft.open("wb") as file:
                    yield file

    @contextmanager
    def _using(self) -> Iterator[Any]:
        is_s3 = self.location.startswith(S3)
        try:
            yield _s3(self._path.partition("/")[0], self.endpoint) if is_s3 else fs.LocalFileSystem()
        except OSError as error:
            remedy = (
                "the bucket, the AWS credentials and AWS_ENDPOINT_URL" if is_s3 else "its rights and its room"
            )
            raise OutageError(
                f"The storage cannot be used at {self.location} ({error}). Check {remedy}."
            ) from None
