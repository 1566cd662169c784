"""Images for training paragraphs that have none."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from paragen_core.families.recurrent.decoding.imagining import gist, imagine
from paragen_core.families.recurrent.encoder.regions import Regions
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Seed

_LENDERS, _MOST_CANDIDATES, _AT_ONCE = 20, 20_000, 1024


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
        stride = math.ceil(len(digests) / _MOST_CANDIDATES)
        candidates, borrowers = keys[: len(digests) : stride], keys[len(digests) :]
        count = min(_LENDERS, len(candidates))
        self._lenders = stride * torch.cat(
            [(part @ candidates.T).topk(count).indices for part in borrowers.split(_AT_ONCE)]
        )

    def regions(self, text: int, seed: Seed) -> Regions:
        lender = int(np.random.default_rng([2, *seed]).choice(self._lenders[text - len(self._digests)]))
        lent = self._features[self._digests[lender]]
        return lent | {"features": (lent["features"] + self._imagined[text] - self._imagined[lender]).half()}
