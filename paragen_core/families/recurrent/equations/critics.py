"""The critics of adversarial training (after Liang et al. 2017): is this text a person's?"""

import torch
from torch import Tensor, nn

from paragen_core.devices import sent
from paragen_core.families.recurrent.equations.inputs import Paragraphs, Sentences
from paragen_core.families.recurrent.kernels.cells import Packing, run_packed

_SIZE = 64


def _mean_states(rnn: nn.GRU, inputs: Tensor, rows: Tensor, packing: Packing, lengths: Tensor) -> Tensor:
    device = inputs.device
    states = run_packed(rnn, inputs, sent(rows, device), packing)
    sums = states.new_zeros(len(lengths), _SIZE).index_add(0, sent(packing.sequence, device), states)
    return sums / sent(lengths, device)[:, None]


class Critics(nn.Module):
    """One judges each sentence, and one the passage from sentence to sentence. Both give logits."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, _SIZE)
        self.words, self.topics = nn.GRU(_SIZE, _SIZE), nn.GRU(_SIZE, _SIZE)
        self.sentence, self.paragraph = nn.Linear(_SIZE, 1), nn.Linear(_SIZE, 1)

    def embed(self, sentences: Sentences) -> Tensor:
        packing = Packing.of(sentences.lengths + 1)
        words = sentences.tokens[packing.sequence, packing.step + 1]
        embedded = self.embedding(sent(words, self.embedding.weight.device))
        return _mean_states(self.words, embedded, torch.arange(len(words)), packing, sentences.lengths + 1)

    def forward(self, paragraphs: Paragraphs) -> tuple[Tensor, Tensor]:
        """[paragraphs, most sentences], zero outside the mask, and [paragraphs]."""
        embedded, counts = self.embed(paragraphs.sentences), paragraphs.mask.sum(dim=1)
        packing = Packing.of(counts)
        rows = (counts.cumsum(dim=0) - counts)[packing.sequence] + packing.step
        passages = _mean_states(self.topics, embedded, rows, packing, counts)
        mask = sent(paragraphs.mask, embedded.device)
        by_sentence = embedded.new_zeros(mask.shape).masked_scatter(mask, self.sentence(embedded))
        return by_sentence, self.paragraph(passages)[:, 0]
