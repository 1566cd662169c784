"""The templates that the report and the live pages share."""

import base64
from datetime import UTC, datetime

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from paragen_core.comparison.names import score_label, short_key, short_value
from paragen_core.comparison.published import published
from paragen_core.comparison.runs import setting
from paragen_core.evaluation.results import selection_score

_PUBLISHED_ROWS = ("regions-hierarchical", "coherent-nc", "coherent-ng", "coherent", "people")


def environment(*loaders: BaseLoader) -> Environment:
    """Templates of `loaders` can extend and import those in `templates`."""
    loader = ChoiceLoader([*loaders, PackageLoader("paragen_core.comparison")])
    jinja = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {
        "counted": counted,
        "data_address": _data_address,
        "day": day,
        "score_label": score_label,
        "selection_score": selection_score,
        "setting": setting,
        "short_key": short_key,
        "short_value": short_value,
    }
    jinja.globals["published"] = {name: published("stanford")[name] for name in _PUBLISHED_ROWS}
    return jinja


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def day(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).astimezone().strftime("%F")


def _data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
