"""A sweep file."""

import copy
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from paragen_core.config.keys import assign
from paragen_core.config.params import Document, Params, kind_in, read_assignments, read_document, validate
from paragen_core.config.presets import apply_preset
from paragen_core.config.section import Section
from paragen_core.errors import UserError
from paragen_core.files import value_digest

MAX_TRIALS = 10_000
# Trials that differed in these would be scored on other data, or by other rules.
_NOT_COMPARABLE = (
    "prepare.seed",
    "prepare.source",
    "prepare.missing_images",
    "prepare.val_share",
    "prepare.test_share",
    "prepare.val_from_train",
    "generate.splits",
    "evaluate",
    "retrain",
)


class Range(Section):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above zero on a log scale")
        return self


class Pruning(Section):
    after_epochs: PositiveInt = 3
    after_trials: PositiveInt = 3


class Sweep(Section):
    method: Literal["grid", "random", "tpe"]
    parameters: dict[str, list[Any] | Range] = Field(min_length=1)
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    seeds: list[NonNegativeInt] | None = Field(None, min_length=1)
    pruning: Pruning | None = None
    sampler_seed: NonNegativeInt = 0
    test: Literal["winner", "all", "none"] = "winner"

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        for key, values in self.parameters.items():
            if any(f"{key}.".startswith(f"{k}.") or k.startswith(f"{key}.") for k in _NOT_COMPARABLE):
                raise ValueError(f"{key} cannot be swept: the trials' scores could not be compared")
            if values == [] or (self.method == "grid" and isinstance(values, Range)):
                raise ValueError(f"{key} needs a list of values")
        if self.method != "grid" and not self.trials:
            raise ValueError(f"method {self.method} needs `trials`, the number to run")
        if self.method == "grid" and math.prod(map(len, self.choices.values())) > MAX_TRIALS:
            raise ValueError(f"the grid has more than {MAX_TRIALS:,} points; use method random or tpe")
        if self.seeds and ("train.seed" in self.parameters or max(Counter(self.seeds).values()) > 1):
            raise ValueError("give each seed once, under `seeds` alone")
        return self

    @property
    def choices(self) -> dict[str, list[Any]]:
        return {key: values for key, values in self.parameters.items() if isinstance(values, list)}

    @property
    def varied(self) -> dict[str, bool]:
        """The keys that take several values, and whether on a log scale."""
        return {
            key: isinstance(values, Range) and values.log
            for key, values in self.parameters.items()
            if isinstance(values, Range) or len(values) > 1
        }

    def keeps_features(self, base: Document) -> bool:
        """Whether every trial has the encoder of `base`. A preset of another family brings its own."""
        kinds = {kind_in(with_changes(base, {"preset": name})) for name in self.choices.get("preset", [])}
        return kinds <= {kind_in(base)} and not any(key.startswith("extract") for key in self.parameters)


def read_sweep(path: Path, base: Document) -> Sweep:
    """Also tries each value on `base`, so that a misspelt key is found before any trial."""
    try:
        sweep = Sweep.model_validate(read_document(path))
    except ValidationError as error:
        problem = error.errors()[-1]
        place = "".join(f"{part}: " for part in problem["loc"][:2])
        is_shape = problem["loc"][:1] == ("parameters",) and problem["type"] not in ("value_error", "missing")
        reason = "write a list of values, or {low: A, high: B}" if is_shape else problem["msg"]
        raise UserError(f"{path}: {place}{reason.removeprefix('Value error, ')}.") from None
    for key, values in sweep.parameters.items():
        for value in values if isinstance(values, list) else [values.low, values.high]:
            try:
                validate(with_changes(base, {key: value}))
            except UserError as error:
                raise UserError(f"{path}: {error}") from None
    return sweep


def preset_sweep(
    presets: Sequence[str], assignments: Sequence[str], seeds: int, test: bool, base: Document
) -> Sweep:
    """A trial for each preset, with the same changes to all."""
    changes = dict(read_assignments(assignments))
    for preset in presets:
        try:
            validate(with_changes(base, {**changes, "preset": preset}))
        except UserError as error:
            raise UserError(f"{preset}: {error}") from None
    try:
        return Sweep(
            method="grid",
            parameters={"preset": list(dict.fromkeys(presets)), **{key: [v] for key, v in changes.items()}},
            seeds=list(range(seeds)) if seeds > 1 else None,
            test="all" if test else "none",
        )
    except ValidationError as error:
        raise UserError(f"{error.errors()[-1]['msg'].removeprefix('Value error, ')}.") from None


def with_changes(base: Document, changes: Mapping[str, Any]) -> Document:
    """The key `preset` applies a preset, before all other changes."""
    document = copy.deepcopy(base)
    if "preset" in changes:
        apply_preset(document, changes["preset"])
    for key, value in changes.items():
        if key != "preset":
            assign(document, key, copy.deepcopy(value))
    return document


def effect(params: Params, *, of_training_alone: bool = False) -> str:
    """Equal for parameters that give the same result, as equal alpha:beta ratios do."""
    values = params.model_dump(exclude={"generate"} if of_training_alone else None)
    return value_digest(values | {"train": params.train.canonical()})
