"""The sentence RNN (Krause et al., section 4.3; the topic generation net of Chatterjee and Schwing)."""

from torch import Tensor, nn

from paragen_core.models.cells import CELLS


class SentenceRNN(nn.Module):
    """Reads the pooled image once a sentence, and gives that sentence's topic and stop logit."""

    def __init__(self, cell: str, pooled_size: int, hidden_size: int, topic_size: int) -> None:
        super().__init__()
        self.rnn = CELLS[cell](pooled_size, hidden_size, batch_first=True)
        self.stop = nn.Linear(hidden_size, 1)
        self.topic = nn.Sequential(
            nn.Linear(hidden_size, topic_size), nn.ReLU(), nn.Linear(topic_size, topic_size)
        )

    def forward(self, pooled: Tensor, sentences: int) -> tuple[Tensor, Tensor]:
        hidden, _ = self.rnn(pooled[:, None].expand(-1, sentences, -1))
        # [images, sentences, topic size] and [images, sentences]
        return self.topic(hidden), self.stop(hidden).squeeze(2)
