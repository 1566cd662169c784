"""params.yaml as a whole: reading it, changing it and writing it back."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializeAsAny, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from paragen_core.config.evaluate import NEW_PROJECTS, EvaluateConfig
from paragen_core.config.family import FAMILY_STAGES, UNTAGGED_KIND, families, section_of
from paragen_core.config.family_sections import ExtractSection, GenerateSection, PretrainSection, TrainSection
from paragen_core.config.keys import Document as Document
from paragen_core.config.keys import assign, merge
from paragen_core.config.keys import flatten as flatten
from paragen_core.config.prepare import PrepareConfig
from paragen_core.config.retrain import RetrainConfig
from paragen_core.config.section import Section
from paragen_core.errors import UserError
from paragen_core.files import reading, replacing


def _by_kind(stage: str) -> BeforeValidator:
    return BeforeValidator(partial(section_of, stage))


class Params(Section):
    prepare: PrepareConfig = PrepareConfig()
    extract: Annotated[SerializeAsAny[ExtractSection], _by_kind("extract")]
    pretrain: Annotated[SerializeAsAny[PretrainSection], _by_kind("pretrain")]
    train: Annotated[SerializeAsAny[TrainSection], _by_kind("train")]
    generate: Annotated[SerializeAsAny[GenerateSection], _by_kind("generate")]
    evaluate: EvaluateConfig = NEW_PROJECTS
    retrain: RetrainConfig = RetrainConfig()

    @model_validator(mode="before")
    @classmethod
    def _of_one_family(cls, document: Document) -> Document:
        kind = kind_in(document)
        sections = {stage: document.get(stage, {}) for stage in FAMILY_STAGES}
        sections = {k: {"kind": kind, **v} for k, v in sections.items() if isinstance(v, Mapping)}
        if odd := [stage for stage, values in sections.items() if values["kind"] != kind]:
            raise ValueError(f"{odd[0]}.kind must be {kind}, like the others. Change families with --preset")
        return {**document, **sections}

    @model_validator(mode="after")
    def _decoding_fits_the_model(self) -> Self:
        self.generate.check_fits(self.train)
        return self

    @property
    def networks(self) -> list[str]:
        """The hub names, or folders, of the pretrained networks that the model uses."""
        values = dict(flatten(self.extract.model_dump()))
        return [values[name] for name, _ in self.extract.network_keys.values()]


def kind_in(document: Document) -> Any:
    sections = (document.get(stage) for stage in FAMILY_STAGES)
    return next((s["kind"] for s in sections if isinstance(s, Mapping) and "kind" in s), UNTAGGED_KIND)


def defaults(kind: str = UNTAGGED_KIND) -> Document:
    return validate({"train": {"kind": kind}}).model_dump()


def validate(document: Document) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        raise UserError(
            "\n".join(_explain(problem, kind_in(document)) for problem in error.errors())
        ) from None


def _explain(problem: ErrorDetails, kind: Any) -> str:
    parts = [str(part) for part in problem["loc"]]
    is_family = isinstance(kind, str) and kind in families()
    known = dict(flatten(defaults(kind if is_family else UNTAGGED_KIND)))
    if ".".join([*parts[:2], "kind"]) in known:
        del parts[2:3]  # pydantic puts the union's tag into the path
    key = ".".join(parts)
    if problem["type"] == "extra_forbidden":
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
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with replacing(path) as draft:
        yaml.dump(document, draft)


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
