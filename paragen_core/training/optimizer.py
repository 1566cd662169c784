"""Adam, on an objective's parameter groups."""

from collections.abc import Sequence

import torch
from torch import nn

from paragen_core.config.schedule import OptimizerSection


def build_optimizer(groups: Sequence[list[nn.Parameter]], config: OptimizerSection) -> torch.optim.Optimizer:
    named = [{"params": group} for group in groups]
    return torch.optim.AdamW(named, config.learning_rate, weight_decay=config.weight_decay, fused=True)


def apply_gradient(optimizer: torch.optim.Optimizer, config: OptimizerSection) -> bool:
    """Takes a step, unless the gradient is not finite."""
    parameters = [p for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
    norm = nn.utils.get_total_norm([parameter.grad for parameter in parameters], foreach=True)
    if not norm.isfinite():
        return False
    if config.clip_norm:
        nn.utils.clip_grads_with_norm_(parameters, config.clip_norm, norm, foreach=True)
    optimizer.step()
    optimizer.zero_grad()
    return True
