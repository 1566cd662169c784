"""Showing in Prefect what a flow or task found."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import httpx
from prefect import State
from prefect.artifacts import create_table_artifact
from prefect.states import Completed


def concluded[R](result: R, message: str, name: str = "Completed") -> R:
    """Return this from a flow or task. Prefect shows the message, and the caller gets `result`."""
    return cast(R, Completed(name=name, message=message, data=result))


def result_of[R](returned: R) -> R:
    """Prefect wraps a state's data in a record once it has seen the state."""
    if not isinstance(returned, State):
        return returned
    return cast(R, getattr(returned.data, "result", returned.data))


def show_table(key: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Prefect keeps the tables of one key as its versions. An outage costs only the table."""
    with suppress(httpx.HTTPError):
        create_table_artifact([{column: _cell(value) for column, value in row.items()} for row in rows], key)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 2)
    # Prefect reads a cell as Markdown.
    return re.sub(r"[\\<\[*`]", r"\\\g<0>", value) if isinstance(value, str) else value
