"""How a run was made, from its parameters as MLflow holds them: flat, and as text."""

from collections.abc import Mapping

from paragen_core.comparison.names import as_stored, stored_value
from paragen_core.config.keys import assign
from paragen_core.config.params import Document, validate
from paragen_core.errors import UserError

_NOT_OF_THE_RECIPE = ("prepare.source.", "generate.splits", "evaluate.", "retrain.")


def recipe_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    old, new = _with_defaults(old), _with_defaults(new)
    return [
        f"{key} is {new.get(key, 'unset')}, not {old.get(key, 'unset')}"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key) and not key.startswith(_NOT_OF_THE_RECIPE)
    ]


def _with_defaults(stored: Mapping[str, str]) -> dict[str, str]:
    """A run of an earlier release lacks the parameters that came later."""
    document: Document = {}
    for key, text in stored.items():
        assign(document, key, stored_value(text))
    try:
        return as_stored(validate(document).model_dump())
    except UserError:
        return dict(stored)
