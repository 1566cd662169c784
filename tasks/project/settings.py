"""How and where work is done on this machine. No setting makes a stage stale."""

import os
import re
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Self

import tomlkit
from platformdirs import user_cache_path
from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from paragen_core.errors import UserError
from paragen_core.files import reading, replacing

PREFIX = "PARAGEN_"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True)

    workers: NonNegativeInt = 1
    """Ray Train workers. 0 trains in the stage's own process, without Ray."""
    threads: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    """CPU threads for one training, shared among its workers. Default: the cores, up to 8."""
    cluster: str | None = None
    """An existing Ray [cluster](clusters.md): `http://HEAD:8265`, or `HEAD:6379` on one of its nodes."""
    storage: str | None = None
    """What this machine and the cluster's nodes share: a folder's absolute path, or `s3://BUCKET/PREFIX`."""
    parallel_trials: PositiveInt | None = None
    """A sweep's trials at a time. Default: as many as the GPUs, or else the cores, can hold."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("paragen"))
    """Holds features by image content, for all your projects. Default: your cache folder."""
    data_source: Path | None = None
    """Where [retraining](retraining.md) refreshes `data/source` from. `init --data` sets it."""
    host: str = "127.0.0.1"
    """The address that `paragen up` listens on. Name this machine's address to serve a team."""
    mlflow_port: PositiveInt = Field(5000, le=65535)
    """The port of `paragen up`'s MLflow."""
    prefect_port: PositiveInt = Field(4200, le=65535)
    """The port of `paragen up`'s Prefect."""
    pages_port: Annotated[PositiveInt, Field(le=65535)] | None = None
    """The port of `paragen up`'s own pages. Default: 4300, or any free port if that is taken."""

    @field_validator("cluster")
    @classmethod
    def _known_address(cls, address: str | None) -> str | None:
        if not address or address == "local":
            return None
        found = re.fullmatch(r"https?://[^/\s]+(?:/\S*)?|(?:[\w.-]+|\[[\da-f:]+\]):(\d+)", address)
        if not found or int(found[1] or 0) > 65535:
            raise ValueError("write http://HEAD:8265, or HEAD:6379 on one of the cluster's nodes, or local")
        return address

    @field_validator("storage")
    @classmethod
    def _known_storage(cls, location: str | None) -> str | None:
        if not location:
            return None
        if re.fullmatch(r"s3://[\w.-]+(/[^/?]+)*/?", location):
            return location.removesuffix("/")
        if not Path(location).is_absolute():
            raise ValueError("write a folder's absolute path, or s3://BUCKET/PREFIX")
        return os.path.normpath(location)

    @model_validator(mode="after")
    def _cluster_can_be_used(self) -> Self:
        if self.cluster and not self.storage:
            raise UserError(
                "A cluster needs storage that its nodes share with this machine. "
                f"Set {PREFIX}STORAGE to a shared folder, or to s3://BUCKET/PREFIX."
            )
        if self.cluster and not self.workers:
            raise UserError("--workers 0 trains without Ray, and a cluster is set. Add --cluster local.")
        return self

    @property
    def feature_cache(self) -> Path:
        return self.cache_dir.expanduser() / "features"


def read_settings(path: Path) -> Settings:
    """A PARAGEN_* variable overrides the file."""
    try:
        with reading(path):
            stored = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return Settings(**stored | EnvSettingsSource(Settings)())
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            raise UserError(
                f"{path}: {name} is no setting. Use {', '.join(Settings.model_fields)}."
            ) from None
        reason = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"The setting {name} (in {path}, or {PREFIX}{name.upper()}): {reason}.") from None


def write_setting(path: Path, name: str, value: str) -> None:
    """The user's other lines stay."""
    stored = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    stored[name] = value
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(stored), encoding="utf-8")
