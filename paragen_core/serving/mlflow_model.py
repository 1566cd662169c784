"""A model folder behind MLflow's `python_function` interface."""

import base64
from contextlib import suppress

import pandas as pd

from paragen_core.errors import UserError
from paragen_core.serving.describer import Describer, Description


def _content(cell: object) -> bytes:
    """Never a string, which would be opened as a path on the server. What is not base64 is no image."""
    if isinstance(cell, bytes | bytearray | memoryview):
        return bytes(cell)
    if isinstance(cell, str):
        with suppress(ValueError):
            return base64.b64decode(cell.partition(",")[2] if cell.startswith("data:") else cell)
    return b""


class _ServedModel:
    def __init__(self, folder: str) -> None:
        self._describer = Describer.load(folder)

    def predict(self, model_input: pd.DataFrame) -> list[str | dict[str, str]]:
        ratings = [None if pd.isna(s) else int(s) for s in model_input.reindex(columns=["stars"])["stars"]]
        images = map(_content, model_input["image"])
        outcomes = list(self._describer.describe_rated(zip(images, ratings, strict=True)))
        # With nothing to keep, the request fails, as a client that sends one image expects.
        if outcomes and not any(isinstance(one, Description) for one in outcomes):
            raise UserError(f"{outcomes[0]}. Send an image file in base64, or as a data URI.")
        return [
            one.paragraphs[0] if isinstance(one, Description) else {"error": str(one)} for one in outcomes
        ]


def _load_pyfunc(folder: str) -> _ServedModel:
    """MLflow calls this by name."""
    return _ServedModel(folder)
