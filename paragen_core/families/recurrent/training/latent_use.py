"""Whether a VAE makes use of its z."""

from dataclasses import replace
from itertools import batched

import torch

from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.training.examples import ParagraphExamples
from paragen_core.training.status import Epoch
from paragen_core.training.team import Team

_ACTIVE_VARIANCE = 0.01  # Burda et al. 2016


@torch.no_grad()
def latent_use(model: HierarchicalModel, examples: ParagraphExamples, team: Team) -> Epoch:
    """How many units of z vary with the text, and how many nats are lost with another example's z."""
    mine, size = team.share(range(len(examples))), examples.config.batch_size
    batches = list(batched(mine, size))
    parts = [model.posterior(*examples.batch(batch, team.device)[:2]).mean.cpu() for batch in batches]
    means = torch.cat(team.join(parts)).to(team.device)
    others, cost = means.roll(len(means) // 2, dims=0), means.new_zeros(())
    for batch in batches:
        images, paragraphs, _ = examples.batch(batch, team.device)
        own, other = (model(replace(images, latent=z[list(batch)]), paragraphs) for z in (means, others))
        cost += other["word"] - own["word"]
    return {
        "val_active_units": int((means.var(dim=0, correction=0) > _ACTIVE_VARIANCE).sum()),
        "val_cost_of_other_z": team.sum(cost).item() / len(examples),
    }
