"""A digest of the code that each stage uses, so that a change reruns that stage and no earlier one."""

import ast
from functools import cache
from pathlib import Path

from paragen_core.files import value_digest

_PACKAGE = Path(__file__).parent.parent


@cache
def _imports(file: Path) -> list[Path]:
    names: list[str] = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    files = [
        _PACKAGE.joinpath(*n.split(".")[1:]).with_suffix(".py")
        for n in names
        if n.startswith("paragen_core.")
    ]
    return [file for file in files if file.is_file()]


def source_files(stage: str) -> set[Path]:
    found, waiting = set(), [_PACKAGE / "stages" / f"{stage}.py"]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    return found


def code_digest(stage: str) -> str:
    sources = {f.relative_to(_PACKAGE).as_posix(): f.read_text(encoding="utf-8") for f in source_files(stage)}
    return value_digest(sources)[:24]
