"""The repeated-trigram penalty (Melas-Kyriazi et al. 2018)."""

import torch
from torch import Tensor

from paragen_core.text.vocabulary import END, PAD


class TrigramPenalty:
    """Remembers each paragraph's tokens. END counts as one, so repeated openings are penalised too."""

    def __init__(self, penalty: float, paragraphs: int, most_tokens: int, device: torch.device) -> None:
        self._penalty = penalty
        self._tokens = torch.full((paragraphs, most_tokens + 2), PAD, device=device)
        self._tokens[:, 1] = END
        self._lengths = torch.full((paragraphs,), 2, device=device)
        self._longest = 2

    def append(self, rows: Tensor, tokens: Tensor) -> None:
        self._tokens[rows, self._lengths[rows]] = tokens
        self._lengths[rows] += tokens != PAD
        self._longest += 1

    def apply(self, rows: Tensor, logits: Tensor) -> None:
        """Ending a sentence is never penalised, or a repeated ending would turn into a run-on."""
        tokens, lengths = self._tokens[rows, : self._longest], self._lengths[rows, None]
        same_start = (tokens[:, :-2] == tokens.gather(1, lengths - 2)) & (
            tokens[:, 1:-1] == tokens.gather(1, lengths - 1)
        )
        endings = tokens[:, 2:]
        logits.scatter_add_(1, endings, (same_start & (endings != END)).to(logits.dtype) * -self._penalty)
