"""params.yaml as a whole: reading it, changing it and writing it back."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from paragen_core.config.evaluate import EvaluateConfig
from paragen_core.config.prepare import PrepareConfig
from paragen_core.config.retrain import RetrainConfig
from paragen_core.config.section import Section
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.extract import ExtractConfig
from paragen_core.families.recurrent.config.generate import GenerateConfig
from paragen_core.families.recurrent.config.pretrain import PretrainConfig
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.files import reading, replacing

Document = dict[str, Any]


class Params(Section):
    prepare: PrepareConfig = PrepareConfig()
    extract: ExtractConfig = ExtractConfig()
    pretrain: PretrainConfig = PretrainConfig()
    train: TrainConfig = TrainConfig()
    generate: GenerateConfig = GenerateConfig()
    evaluate: EvaluateConfig = EvaluateConfig()
    retrain: RetrainConfig = RetrainConfig()

    @model_validator(mode="after")
    def _decoding_fits_the_model(self) -> Self:
        for key, decoding in (("train.selection", self.train.selection), ("generate", self.generate)):
            needed = {"captions": "caption", "phrases": "phrase", "template": "phrase"}.get(decoding.method)
            if needed and needed != self.train.texts:
                raise ValueError(f"{key}.method={decoding.method} needs train.texts={needed}")
            if decoding.uses_model and not self.train.epochs:
                raise ValueError(f"{key}.method={decoding.method} needs a trained model; raise train.epochs")
        return self


def flatten(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    for key, value in document.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def validate(document: Document) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        raise UserError("\n".join(_explain(problem) for problem in error.errors())) from None


def _explain(problem: ErrorDetails) -> str:
    parts = [str(part) for part in problem["loc"]]
    if parts[:2] in (["prepare", "source"], ["extract", "regions"]):
        del parts[2:3]  # pydantic puts the union's tag into the path
    key = ".".join(parts)
    if problem["type"] == "extra_forbidden":
        known = [name for name, _ in flatten(Params().model_dump())]
        same_ending = [name for name in known if name.endswith(f".{parts[-1]}") and name != key]
        close = same_ending or difflib.get_close_matches(key, set(known) - {key}, n=1)
        remedy = f"Did you mean {' or '.join(close)}?" if close else "Remove it."
        return f"{key} is not a parameter here. {remedy}"
    given = "" if isinstance(problem["input"], Mapping) else f" (got {problem['input']!r})"
    return f"{key}{': ' if key else ''}{problem['msg'].removeprefix('Value error, ')}{given}."


def read_document(path: Path) -> Document:
    """The file with its comments, read as DVC reads it."""
    try:
        with reading(path):
            document = YAML().load(path.read_text(encoding="utf-8-sig"))
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold keys and their values.")
    return document


def read_params(path: Path) -> Params:
    return validate(read_document(path))


def write_document(path: Path, document: Document) -> None:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with replacing(path) as draft:
        yaml.dump(document, draft)


def merge(document: Document, changes: Mapping[str, Any]) -> None:
    """Writes `changes` into `document` key by key, which keeps the user's comments."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), dict):
            merge(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = value


def assign(document: Document, key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for depth, parent in enumerate(parents, 1):
        document = document.setdefault(parent, {})
        if not isinstance(document, dict):
            holder = ".".join(parents[:depth])
            shown = "null" if document is None else document
            raise UserError(f"Cannot set {key}, because {holder} is {shown}. Set {holder} itself.")
    document[last] = value


def read_assignments(assignments: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Each KEY=VALUE, where the value is YAML."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip() or not text.strip():
            raise UserError(f"-S {assignment}: write KEY=VALUE, such as train.epochs=10.")
        try:
            yield key.strip(), YAML(typ="safe").load(text)
        except YAMLError:
            raise UserError(f"-S {assignment}: the value is not valid YAML.") from None


def apply_assignments(document: Document, assignments: Sequence[str]) -> None:
    for key, value in read_assignments(assignments):
        assign(document, key, value)


def write_out_in_full(document: Document) -> Params:
    """Validates `document` and fills in its defaults, so that DVC sees every value."""
    params = validate(document)
    merge(document, params.model_dump())
    return params
