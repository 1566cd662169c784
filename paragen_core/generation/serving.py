"""A model folder behind MLflow's `python_function` interface."""

import pandas as pd

from paragen_core.generation.describer import Describer


class _ServedModel:
    def __init__(self, folder: str) -> None:
        self._describer = Describer(folder)

    def predict(self, model_input: pd.DataFrame) -> list[str]:
        # Bytes alone: a string would be opened as a path on the server.
        return self._describer.describe([bytes(image) for image in model_input["image"]])


def _load_pyfunc(folder: str) -> _ServedModel:
    """MLflow calls this by name."""
    return _ServedModel(folder)
