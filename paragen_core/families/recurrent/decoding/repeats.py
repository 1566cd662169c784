"""Penalties on repeated trigrams (Melas-Kyriazi et al. 2018), and on repeated pairs and words."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.text.vocabulary import END, PAD, SPECIAL_TOKENS

_FIRST_PENALISED_WORD = len(SPECIAL_TOKENS) + 9
"""A vocabulary begins with its commonest words, which in any language are its grammar: the, a, is, on."""


@contextmanager
def end_keeping_its_lead(logits: Tensor) -> Iterator[None]:
    """Over the likeliest word, or a penalised "on the" would leave "The bowl is on" as a sentence."""
    lead = logits[:, END] - logits[:, END + 1 :].amax(dim=1)
    yield
    logits[:, END] = lead + logits[:, END + 1 :].amax(dim=1)


class RepeatPenalty:
    """Remembers each paragraph's tokens. END counts as one, so repeated openings are penalised too."""

    def __init__(self, config: DecodingConfig, paragraphs: int, device: torch.device) -> None:
        self._config = config
        most_tokens = config.max_sentences * (config.max_words + 1)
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
        endings = tokens[:, 2:]
        pairs = (tokens[:, 1:-1] == tokens.gather(1, lengths - 1)) & (endings != END)
        trigrams = pairs & (tokens[:, :-2] == tokens.gather(1, lengths - 2))
        shorter = pairs.to(logits.dtype) + (endings >= _FIRST_PENALISED_WORD)
        penalties = self._config.trigram_penalty * trigrams + self._config.repeat_penalty * shorter
        with end_keeping_its_lead(logits) if self._config.repeat_penalty else nullcontext():
            logits.scatter_add_(1, endings, -penalties)
