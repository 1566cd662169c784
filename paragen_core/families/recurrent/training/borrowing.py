"""Images for training paragraphs that have none."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from paragen_core.families.recurrent.decoding.imagining import gist, imagine
from paragen_core.families.recurrent.encoder.regions import Regions
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Seed

_LENDERS, _AT_ONCE = 20, 1024


class BorrowedImages:
    """A text borrows the image of a similar one, with what that text implies swapped for what it implies.

    What no text explains stays, so the model cannot tell a borrowed image by its being too clean.
    """

    def __init__(
        self, texts: Sequence[Sequence[object]], digests: Sequence[str], features: FeatureStore
    ) -> None:
        """The first texts have the images `digests`."""
        self._digests, self._features = digests, features
        self._imagined = imagine(texts, torch.stack([gist(features[digest]) for digest in digests]))
        keys = functional.normalize(self._imagined - self._imagined.mean(dim=0))
        count = min(_LENDERS, len(digests))
        self._lenders = torch.cat(
            [(part @ keys[: len(digests)].T).topk(count).indices for part in keys.split(_AT_ONCE)]
        )

    def regions(self, text: int, seed: Seed) -> Regions:
        lender = int(np.random.default_rng([2, *seed]).choice(self._lenders[text]))
        lent = self._features[self._digests[lender]]
        return lent | {"features": (lent["features"] + self._imagined[text] - self._imagined[lender]).half()}
