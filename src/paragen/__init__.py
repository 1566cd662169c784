"""Train, compare and retrain models that write a paragraph about an image."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paragen_core.serving.describer import Describer


def load(folder: str | Path) -> "Describer":
    """The model in a model folder, or "zero-shot", ready to `describe` images."""
    if folder == "zero-shot":
        from paragen_core.serving.zero_shot import zero_shot

        return zero_shot()
    from paragen_core.serving.describer import Describer

    return Describer.load(folder)
