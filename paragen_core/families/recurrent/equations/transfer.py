"""Transfer of a word model (Krause et al., section 4.5)."""

import torch
from torch import Tensor

from paragen_core.families.recurrent.equations.word_rnn import WordRNN
from paragen_core.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_BY_WORD = ("embedding.weight", "output.weight", "output.bias")


@torch.no_grad()
def transfer(weights: dict[str, Tensor], source: Vocabulary, target: WordRNN, vocabulary: Vocabulary) -> None:
    """Starts `target` from a word RNN's `weights`. Words that the source lacks start from UNK's."""
    special = len(SPECIAL_TOKENS)
    rows = torch.tensor([*range(special), *source.encode(vocabulary.tokens[special:])])
    target.load_state_dict({name: w[rows] if name in _BY_WORD else w for name, w in weights.items()})
    if target.topic_scale:
        # The source had no topics. Its words become as loud as they are, and it computes what it did.
        gain = target.topic_scale / target.embedding.weight.square().mean().sqrt()
        target.embedding.weight.mul_(gain)
        target.rnn.get_parameter("weight_ih_l0").div_(gain)
