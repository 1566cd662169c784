"""What the loop minimises. A family says all that is particular to its model here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from torch import Tensor, nn


class Objective(nn.Module, ABC):
    """Its `forward` gives named terms, each summed over a batch. Epochs count from 1."""

    @abstractmethod
    def begin(self, epoch: int) -> Mapping[str, float]:
        """Each term's weight in this epoch."""

    @abstractmethod
    def rates(self, epoch: int, step: int, steps: int) -> Sequence[float]:
        """Each parameter group's learning rate, after `step` of all `steps`."""

    def parameter_groups(self) -> list[list[nn.Parameter]]:
        return [[parameter for parameter in self.parameters() if parameter.requires_grad]]

    def changes_loss(self, epoch: int) -> bool:
        """Whether Adam's averages are now of another loss. They would take a thousand steps to fade."""
        return False

    def trained_state(self) -> dict[str, Tensor]:
        """A copy on the CPU of all that is not frozen, which later training leaves alone."""
        frozen = {name for name, p in self.named_parameters(remove_duplicate=False) if not p.requires_grad}
        return {name: t.to("cpu", copy=True) for name, t in self.state_dict().items() if name not in frozen}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        assert not self.load_state_dict(state, strict=False).unexpected_keys
