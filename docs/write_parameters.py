"""Writes docs/parameters.md from the config classes: python docs/write_parameters.py"""

import json
import typing
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from paragen.tasks.project.settings import PREFIX, Settings
from paragen_core.config.params import Params

PAGE = Path(__file__).with_name("parameters.md")
INTRODUCTION = """# Parameters and settings

Parameters live in `params.yaml`, and `-S KEY=VALUE` changes one. The defaults are those of the
`coherent-paper` preset. This page is written by `docs/write_parameters.py`.
"""
SETTINGS = """
## Settings

Settings say how this machine works, and make no stage stale. Put them in `.paragen/settings.toml`,
which git ignores. A variable overrides the file, and a flag overrides both. Plain `dvc repro`
honours them too.

| Setting | Variable | Default | Meaning |
|---|---|---|---|
"""


def _text(description: str | None) -> str:
    return " ".join((description or "").split())


def _rows(section: BaseModel, prefix: str) -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        value, key = getattr(section, name), f"{prefix}.{name}"
        if not isinstance(value, BaseModel):
            yield f"| `{key}` | `{json.dumps(value)}` | {_text(field.description)} |"
            continue
        if field.description:
            yield f"| `{key}` | | {_text(field.description)} |"
        yield from _rows(value, key)
        members = {(typing.get_args(member) or [member])[0] for member in typing.get_args(field.annotation)}
        for other in members - {type(value), type(None)}:
            for own_name, own in other.model_fields.items():
                kind = f"With `kind: {typing.get_args(other.model_fields['kind'].annotation)[0]}`"
                yield f"| `{key}.{own_name}` | | {kind}: {_text(own.description)} |"


def page() -> str:
    text = INTRODUCTION
    for name, section in Params():
        text += (
            f"\n## {name}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
            + "\n".join(_rows(section, name))
            + "\n"
        )
    text += SETTINGS
    for name, field in Settings.model_fields.items():
        default = "" if field.default_factory or field.default is None else f"`{json.dumps(field.default)}`"
        text += f"| `{name}` | `{PREFIX}{name.upper()}` | {default} | {_text(field.description)} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
