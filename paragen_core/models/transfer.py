"""Transfer of a word model (Krause et al., section 4.5)."""

import torch
from torch import Tensor, nn

from paragen_core.config.model import WordModelShape
from paragen_core.data.vocabulary import SPECIAL_TOKENS, Vocabulary
from paragen_core.models.inputs import Sentences
from paragen_core.models.word_rnn import WordRNN

_BY_WORD = ("embedding.weight", "output.weight", "output.bias")


class SentenceModel(nn.Module):
    """A word RNN that learns from text alone, under a zero topic."""

    def __init__(self, shape: WordModelShape, vocabulary_size: int) -> None:
        super().__init__()
        self.word_rnn = WordRNN(shape, vocabulary_size)

    def begin(self, epoch: int) -> dict[str, float]:
        return {"word": 1.0}

    def forward(self, sentences: Sentences) -> dict[str, Tensor]:
        embeddings = self.word_rnn.embedding.weight
        topics = embeddings.new_zeros(len(sentences.lengths), embeddings.shape[1])
        reading = self.word_rnn.read(topics, sentences, torch.arange(len(topics)))
        return {"word": self.word_rnn.loss(reading.states, reading.targets)}


def transfer(weights: dict[str, Tensor], source: Vocabulary, target: WordRNN, vocabulary: Vocabulary) -> None:
    """Starts `target` from a word RNN's `weights`. Words that the source lacks start from UNK's."""
    special = len(SPECIAL_TOKENS)
    rows = torch.tensor([*range(special), *source.encode(vocabulary.tokens[special:])])
    target.load_state_dict({name: w[rows] if name in _BY_WORD else w for name, w in weights.items()})
