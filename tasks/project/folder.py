"""A project's folder: its parameters, its outputs, and the state that git does not keep."""

import os
import secrets
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from paragen.tasks.project.full_disk import naming_a_full_disk
from paragen.tasks.project.settings import Settings, read_settings, write_setting
from paragen_core.config.params import (
    Document,
    Params,
    apply_assignments,
    read_document,
    read_params,
    write_document,
    write_out_in_full,
)
from paragen_core.config.presets import apply_preset
from paragen_core.errors import UserError
from paragen_core.files import check_format
from paragen_core.stages.outputs import Outputs

PROJECT_FILE = "paragen.yaml"
FORMAT = 2
_SETTINGS_FILE = "settings.toml"


@dataclass(frozen=True)
class Project:
    root: Path
    home: Path
    """The user's own checkout. It differs from `root` in a DVC experiment's temporary copy."""

    @classmethod
    def find(cls) -> Self:
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (path := folder / PROJECT_FILE).is_file():
                check_format(path, read_document(path).get("format"), FORMAT)
                return cls(folder, Path(os.environ.get("DVC_ROOT", folder)))
        raise UserError(f"{Path.cwd()} is not in a paragen project. Go to one, or make one: paragen init DIR")

    @cached_property
    def name(self) -> str:
        """Names the MLflow experiment and the registered model."""
        return str(read_document(self.root / PROJECT_FILE).get("name", self.home.name))

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.root)

    @cached_property
    def state(self) -> Path:
        folder = self.home / ".paragen"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.state / _SETTINGS_FILE)

    def note_data_source(self, source: Path) -> None:
        """Not in git, since other machines lack the path."""
        write_setting(self.state / _SETTINGS_FILE, "data_source", str(source))
        vars(self).pop("settings", None)

    @property
    def password_file(self) -> Path:
        return self.state / "password"

    @cached_property
    def password(self) -> str:
        """For the servers that paragen starts."""
        with FileLock(self.state / "password.lock"):
            if not self.password_file.exists():
                self.password_file.touch(mode=0o600)
            if not self.password_file.read_text().strip():
                self.password_file.write_text(secrets.token_hex(16) + "\n")
            return self.password_file.read_text().strip()

    def params(self) -> Params:
        return read_params(self.root / "params.yaml")

    def edited_params(self, preset: str | None, assignments: Sequence[str]) -> tuple[Document, Params]:
        """params.yaml as it would be after these changes. Nothing is written."""
        document = read_document(self.root / "params.yaml")
        if preset:
            apply_preset(document, preset)
        apply_assignments(document, assignments)
        return document, write_out_in_full(document)

    def save_params(self, document: Document) -> None:
        if document != read_document(self.root / "params.yaml"):
            write_document(self.root / "params.yaml", document)

    def minding_disks(self) -> AbstractContextManager[None]:
        written = self.root, self.state, self.settings.cache_dir.expanduser(), Path(tempfile.gettempdir())
        return naming_a_full_disk(*written)

    @contextmanager
    def exclusively(self, activity: str = "run") -> Iterator[None]:
        """The system releases the lock when its holder dies, so none is ever left to remove."""
        holder = self.state / f"{activity}.holder"
        try:
            lock = FileLock(self.state / f"{activity}.lock").acquire(timeout=0)
        except Timeout:
            raise BusyError(
                f"This project is busy with {holder.read_text()}. Wait for it, or stop it."
            ) from None
        with lock:
            holder.write_text(f"another {activity} (process {os.getpid()}, since {time.strftime('%F %T')})")
            yield


class BusyError(UserError):
    """Another command holds the project."""
