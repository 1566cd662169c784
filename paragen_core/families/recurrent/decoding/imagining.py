"""What a paragraph's image probably looks like, so that paragraphs without an image are of use too."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.families.recurrent.encoder.regions import Regions

_MOST_WORDS, _FEWEST_USES = 3000, 3
_RIDGE = 1.0
_AT_ONCE = 4096


def gist(regions: Regions) -> Tensor:
    """One vector for an image."""
    return regions["features"].float().mean(dim=0)


def imagine(texts: Sequence[Sequence[object]], seen: Tensor) -> Tensor:
    """A vector for each text, by ridge regression on its words' TF-IDF. The first texts have `seen` ones.

    Those are predicted as if left out, so that they are no closer to the truth than the others.
    """
    uses = Counter(word for text in texts for word in dict.fromkeys(text))
    kept = [word for word, count in uses.most_common(_MOST_WORDS) if count >= _FEWEST_USES]
    columns = {word: column for column, word in enumerate(kept)}

    def weighted(part: slice) -> Tensor:
        entries = [
            (row, columns[word], (1 + math.log(times)) * math.log(len(texts) / uses[word]))
            for row, text in enumerate(texts[part])
            for word, times in Counter(text).items()
            if word in columns
        ]
        rows, words, values = torch.tensor(entries).view(-1, 3).T
        matrix = torch.zeros(len(texts[part]), len(columns)).index_put_((rows.long(), words.long()), values)
        # The last column is the intercept.
        return functional.pad(functional.normalize(matrix), (0, 1), value=1)

    def parts(start: int, end: int) -> list[slice]:
        return [slice(first, min(first + _AT_ONCE, end)) for first in range(start, end, _AT_ONCE)]

    centre = seen.mean(dim=0)
    gram, products = _RIDGE * torch.eye(len(columns) + 1), torch.zeros(len(columns) + 1, seen.shape[1])
    for part in parts(0, len(seen)):
        inputs = weighted(part)
        gram.addmm_(inputs.T, inputs)
        products.addmm_(inputs.T, seen[part] - centre)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
    coefficients, imagined = inverse @ products, []
    for part in parts(0, len(seen)):
        inputs = weighted(part)
        leverage = (inputs @ inverse * inputs).sum(dim=1, keepdim=True)
        imagined.append((inputs @ coefficients - leverage * (seen[part] - centre)) / (1 - leverage))
    imagined += [weighted(part) @ coefficients for part in parts(len(seen), len(texts))]
    return torch.cat(imagined) + centre
