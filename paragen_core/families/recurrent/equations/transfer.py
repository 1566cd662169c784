"""Transfer of a word model (Krause et al., section 4.5)."""

import torch
from torch import Tensor

from paragen_core.families.recurrent.equations.word_rnn import WordRNN
from paragen_core.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_BY_WORD = ("embedding.weight", "output.weight", "output.bias")


def transfer(weights: dict[str, Tensor], source: Vocabulary, target: WordRNN, vocabulary: Vocabulary) -> None:
    """Starts `target` from a word RNN's `weights`. Words that the source lacks start from UNK's."""
    special = len(SPECIAL_TOKENS)
    rows = torch.tensor([*range(special), *source.encode(vocabulary.tokens[special:])])
    target.load_state_dict({name: w[rows] if name in _BY_WORD else w for name, w in weights.items()})
