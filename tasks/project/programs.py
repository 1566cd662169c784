"""Running git, and the programs installed beside paragen."""

import gc
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from paragen_core.errors import UserError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_garbage_seldom() -> None:
    """Imports make a million objects that last. Searching them for garbage is much of a process's start."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def environment() -> dict[str, str]:
    """dvc.yaml calls `paragen`, which must be this one, whether or not its environment is activated."""
    return {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
    }


@contextmanager
def variables(values: Mapping[str, str]) -> Iterator[None]:
    """Sets environment variables for a while, for this process and those it starts."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def output_of(folder: Path, *command: str | Path, check: bool = True) -> str:
    env = environment()
    if not shutil.which(command[0], path=env["PATH"]):
        raise UserError(f"paragen needs {command[0]}, which is not installed. Install it.")
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if check and result.returncode:
        raise UserError(f"`{' '.join(map(str, command[:3]))}` failed in {folder}: {result.stderr.strip()}")
    return result.stdout.strip()


def git_identity(folder: Path) -> list[str]:
    """Git options that commit as the user of `folder`, or as paragen where git knows no user."""
    options = []
    for key, fallback in (("user.name", "paragen"), ("user.email", "paragen@localhost")):
        options += ["-c", f"{key}={output_of(folder, 'git', 'config', key, check=False) or fallback}"]
    return options
