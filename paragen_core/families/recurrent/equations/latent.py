"""The conditional VAE's z (Chatterjee and Schwing, section 3.3)."""

from dataclasses import dataclass

from torch import Tensor, nn

from paragen_core.devices import sent
from paragen_core.families.recurrent.equations.word_rnn import Reading


@dataclass(frozen=True)
class Posterior:
    mean: Tensor  # [examples, size]
    log_variance: Tensor

    def sample(self, noise: Tensor) -> Tensor:
        return self.mean + (self.log_variance / 2).exp() * noise

    def kl(self) -> Tensor:
        """From the standard normal prior, for each example."""
        return (self.mean**2 + self.log_variance.exp() - self.log_variance - 1).sum(dim=1) / 2


class Latent(nn.Module):
    def __init__(self, size: int, hidden_size: int, pooled_size: int) -> None:
        super().__init__()
        self.size = size
        self.encoder = nn.Linear(hidden_size, 2 * size)
        self.decoder = nn.Linear(size, pooled_size)

    def posterior(self, reading: Reading, count: int) -> Posterior:
        """From the word RNN's mean state over each reference. Its last state would hold only the ending."""
        states, owners = reading.states, sent(reading.owners, reading.states.device)
        sizes = sent(reading.owners.bincount(minlength=count), states.device)
        sums = states.new_zeros(count, states.shape[1]).index_add(0, owners, states)
        return Posterior(*self.encoder(sums / sizes[:, None]).chunk(2, dim=1))
