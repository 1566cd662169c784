"""Names of runs, scores and parameters. What tells a run apart comes first, since dashboards cut names."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from paragen_core.config.family import FAMILY_STAGES, UNTAGGED_KIND
from paragen_core.config.keys import flatten
from paragen_core.config.presets import PRESETS, preset_params
from paragen_core.errors import UserError
from paragen_core.evaluation.results import FIGURE_LABELS

_PAPERS_NAMES = {
    "generate.max_sentences": "S_max",
    "generate.max_words": "N_max",
    "generate.stop_threshold": "T_stop",
    "train.model.hidden_size": "H",
    "train.model.pooled_size": "P",
}
_MOST_CHANGES = 3
_TRIAL = re.compile(r"trial-(\d+)(-seed\d+)?(?: .*)? (\S+-[0-9a-f]{6})")


def stored_value(text: str) -> Any:
    """MLflow holds each parameter as its `str`."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def as_stored(document: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in flatten(document)}


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise UserError("--name: give a name of 1 to 200 characters, on one line.")


def score_label(names: Sequence[str]) -> str:
    labels = " and ".join(FIGURE_LABELS.get(name, name).removesuffix(" %") for name in names)
    return f"mean of {labels}" if len(names) > 1 else labels


def short_key(key: str, among: Collection[str] = ()) -> str:
    """The papers' name, or else as much of the key's end as tells it from the others."""
    if key in _PAPERS_NAMES:
        return _PAPERS_NAMES[key]
    parts = key.split(".")
    others = [f".{other}" for other in {*among, *_PAPERS_NAMES} if other != key]
    endings = (".".join(parts[-size:]) for size in range(1, len(parts)))
    return next((end for end in endings if not any(other.endswith(f".{end}") for other in others)), key)


def short_value(value: Any) -> str:
    if isinstance(value, str):
        value = stored_value(value)
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):g}"
    if isinstance(value, list):
        return ",".join(map(short_value, value)) or "none"
    text = str(value).lower() if value is None or isinstance(value, bool) else str(value)
    return "".join(text.rstrip("/").rpartition("/")[2].split())[:30]


def _assignments(values: Mapping[str, Any]) -> list[str]:
    shown = list(values)[:_MOST_CHANGES]
    words = [f"{short_key(key, values)}={short_value(values[key])}" for key in shown]
    return words + [f"+{len(values) - len(shown)} more"] * (len(values) > len(shown))


@cache
def _preset_values(name: str) -> dict[str, str]:
    sections = preset_params(name).model_dump(include=set(FAMILY_STAGES))
    return {key: value for key, value in as_stored(sections).items() if key != "generate.splits"}


def _changes(params: Mapping[str, str], preset: str) -> dict[str, str]:
    """A section that is on in one and off in the other is one change."""
    own = _preset_values(preset)
    changes = {key: params[key] for key in own if params.get(key, own[key]) != own[key]}
    for key, value in params.items():
        if value == "None" and key not in own and any(other.startswith(f"{key}.") for other in own):
            changes[key] = value
    for key, value in own.items():
        if value == "None" and key not in params and any(other.startswith(f"{key}.") for other in params):
            changes[key] = "on"
    return changes


def kind_of(params: Mapping[str, str]) -> str:
    """Its family. Empty for another system's paragraphs."""
    return params.get("train.kind", UNTAGGED_KIND) if "train.epochs" in params else ""


def nearest_preset(params: Mapping[str, str]) -> str:
    """params.yaml holds a preset's values and not its name. Empty for another system's paragraphs."""
    kind = kind_of(params)
    names = [name for name in PRESETS if _preset_values(name)["train.kind"] == kind]
    return min(names, key=lambda name: len(_changes(params, name)), default=kind)


def recipe_name(params: Mapping[str, str], earlier: Sequence[Mapping[str, str]]) -> str:
    """Its changes to its preset, and the preset. `earlier` are other runs' parameters, newest first.

    What the newest lacked comes first. An encoder that all have is the project's, and is not named.
    """
    preset, previous = nearest_preset(params), earlier[0] if earlier else {}
    changes = {
        key: value
        for key, value in (_changes(params, preset) if preset in PRESETS else {}).items()
        if not key.startswith("extract.") or any(other.get(key, value) != value for other in earlier)
    }
    order = sorted(changes, key=lambda key: (previous.get(key) == changes[key], ".selection." in key))
    return " ".join([*_assignments({key: changes[key] for key in order}), preset])


def trial_name(sweep: str, label: str, varied: Mapping[str, Any], preset: str) -> str:
    """`label` is the trial's number, with its seed if the sweep has seeds."""
    values = {key: value for key, value in varied.items() if key != "preset"}
    return " ".join(filter(None, [f"trial-{label}", *_assignments(values), preset, sweep]))


def experiment_of(name: str) -> str | None:
    """For a trial's run name, the name of its DVC experiment."""
    return f"{found[3]}-{found[1]}{found[2] or ''}" if (found := _TRIAL.fullmatch(name)) else None


def without_seed(name: str) -> str:
    return re.sub(r"^(trial-\d+)-seed\d+ ", r"\1 ", name)
