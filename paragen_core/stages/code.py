"""A digest of the code that each stage uses, so that a change reruns that stage and no earlier one."""

import re
from functools import cache
from pathlib import Path

from paragen_core.config.section import Section
from paragen_core.files import value_digest

_PACKAGE = Path(__file__).parent.parent
# Not `ast.parse`, which takes thirty times as long, in every `run`.
_IMPORT = re.compile(r"^ *(?:from|import) (paragen_core[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


@cache
def _imports(file: Path) -> list[Path]:
    names = []
    for module, members in _IMPORT.findall(file.read_text(encoding="utf-8")):
        names += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", members))]
    return _files(names)


def _files(modules: list[str]) -> list[Path]:
    files = [_PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in modules]
    return [file for file in files if file.is_file()]


def source_files(stage: str, config: Section) -> set[Path]:
    """No stage imports a family. Its section says which of a family's code it runs."""
    named = [name.partition(":")[0] for name in [getattr(config, "implementation", None)] if name]
    return reached_from([f"paragen_core.stages.{stage}", type(config).__module__, *named])


def reached_from(modules: list[str]) -> set[Path]:
    found, waiting = set(), _files(modules)
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imports(file)
    return found


def code_digest(stage: str, config: Section) -> str:
    sources = {
        f.relative_to(_PACKAGE).as_posix(): f.read_text(encoding="utf-8") for f in source_files(stage, config)
    }
    return value_digest(sources)[:24]
