"""A model folder behind MLflow's `python_function` interface."""

import pandas as pd

from paragen_core.serving.describer import Describer


class _ServedModel:
    def __init__(self, folder: str) -> None:
        self._describer = Describer.load(folder)

    def predict(self, model_input: pd.DataFrame) -> list[str]:
        # Bytes alone: a string would be opened as a path on the server.
        images = [bytes(image) for image in model_input["image"]]
        ratings = [None if pd.isna(s) else int(s) for s in model_input.reindex(columns=["stars"])["stars"]]
        written = {
            stars: iter(
                self._describer.describe(
                    [image for image, rating in zip(images, ratings, strict=True) if rating == stars],
                    stars=stars,
                )
            )
            for stars in set(ratings)
        }
        return [next(written[stars]) for stars in ratings]


def _load_pyfunc(folder: str) -> _ServedModel:
    """MLflow calls this by name."""
    return _ServedModel(folder)
