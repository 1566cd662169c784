"""Writes docs/parameters.md from the config classes: python docs/write_parameters.py"""

import ast
import inspect
import json
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from paragen.tasks.project.settings import PREFIX, Settings
from paragen_core.config.family import FAMILY_STAGES
from paragen_core.config.params import Params
from paragen_core.config.presets import preset_params

PAGE = Path(__file__).with_name("parameters.md")
INTRODUCTION = """# Parameters and settings

Parameters live in `params.yaml`, and `-S KEY=VALUE` changes one. The defaults are those of the presets
`best` and `coherent-paper`. `train.model.coupling` has the same keys in both families.
This page is written by `docs/write_parameters.py`.
"""
SETTINGS = """
## Settings

Settings say how this machine works, and make no stage stale. Put them in `.paragen/settings.toml`,
which git ignores. A variable overrides the file, and a flag overrides both. Plain `dvc repro`
honours them too.

| Setting | Variable | Default | Meaning |
|---|---|---|---|
"""


def _meaning(section: type[BaseModel], name: str) -> str:
    """The field's docstring. Pydantic can read these, but would do so at every start of paragen."""
    owner = next(one for one in section.__mro__ if name in inspect.get_annotations(one))
    for field, following in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
        if isinstance(field, ast.AnnAssign) and field.target.id == name and isinstance(following, ast.Expr):
            return " ".join(following.value.value.split())
    return ""


def _rows(section: BaseModel, prefix: str) -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        value, key, meaning = getattr(section, name), f"{prefix}.{name}", _meaning(type(section), name)
        if not isinstance(value, BaseModel):
            yield f"| `{key}` | `{json.dumps(value)}` | {meaning} |"
            continue
        if meaning:
            yield f"| `{key}` | | {meaning} |"
        yield from _rows(value, key)
        members = {(typing.get_args(member) or [member])[0] for member in typing.get_args(field.annotation)}
        for other in members - {type(value), type(None)}:
            for own_name in other.model_fields:
                kind = f"With `kind: {typing.get_args(other.model_fields['kind'].annotation)[0]}`"
                yield f"| `{key}.{own_name}` | | {kind}: {_meaning(other, own_name)} |"


def page() -> str:
    text = INTRODUCTION
    papers = dict(Params())
    best = dict(preset_params("best"))
    parts = {
        "Every model": {name: papers[name] for name in papers if name not in FAMILY_STAGES},
        "The pretrained family": {name: best[name] for name in FAMILY_STAGES if name != "pretrain"},
        "The recurrent family": {name: papers[name] for name in FAMILY_STAGES},
    }
    for title, sections in parts.items():
        text += f"\n## {title}\n"
        for name, section in sections.items():
            text += f"\n### {name}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
            text += "".join(f"{row}\n" for row in _rows(section, name))
    text += SETTINGS
    for name, field in Settings.model_fields.items():
        default = "" if field.default_factory or field.default is None else f"`{json.dumps(field.default)}`"
        text += f"| `{name}` | `{PREFIX}{name.upper()}` | {default} | {_meaning(Settings, name)} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
