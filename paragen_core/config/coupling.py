"""The coupling unit's parameters, which both families have."""

from typing import Any, Self

from pydantic import NonNegativeFloat, model_validator

from paragen_core.config.section import Section


class CouplingConfig(Section):
    alpha: NonNegativeFloat = 1.0
    """Weight of the sentence's own topic. Only the ratio to `beta` matters."""
    beta: NonNegativeFloat = 1.5
    """Weight of the previous sentence's coherence vector."""
    coherence: bool = True
    """`false` replaces coherence vectors by zero (the NC ablation)."""
    global_topic: bool = True
    """`false` replaces the global topic by zero (the NG ablation)."""

    @model_validator(mode="after")
    def _has_a_solution(self) -> Self:
        if self.alpha + self.beta == 0:
            raise ValueError("alpha and beta cannot both be zero; raise one of them")
        return self

    def canonical(self) -> dict[str, Any]:
        share = round(self.alpha / (self.alpha + self.beta), 12)
        return self.model_dump(exclude={"alpha", "beta"}) | {"topic_share": share}
