"""Train, compare and retrain models that write a paragraph about an image."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paragen_core.serving.describer import Describer


def load(folder: str | Path) -> "Describer":
    """The model in a model folder, ready to `describe` images."""
    from paragen_core.serving.describer import Describer

    return Describer(folder)
