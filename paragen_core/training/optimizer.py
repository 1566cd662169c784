"""Adam and its schedule."""

import math

import torch
from torch import nn

from paragen_core.config.schedule import OptimizerConfig


def build_optimizer(model: nn.Module, config: OptimizerConfig) -> torch.optim.Optimizer:
    named = dict(model.named_parameters())
    words = [parameter for name, parameter in named.items() if name.startswith("word_rnn.")]
    topics = [parameter for name, parameter in named.items() if not name.startswith("word_rnn.")]
    groups = [{"params": words}, {"params": topics}]
    return torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)


def set_learning_rate(optimizer: torch.optim.Optimizer, config: OptimizerConfig, epoch: int) -> float:
    """Epochs count from 1. Gives the word RNN's rate."""
    decay = 0.5 ** ((epoch - 1) // config.halve_every if config.halve_every else 0)
    words, topics = optimizer.param_groups
    words["lr"] = decay * config.learning_rate
    topics["lr"] = decay * min(config.learning_rate, config.topic_rate_limit or math.inf)
    return decay * config.learning_rate


def apply_gradient(optimizer: torch.optim.Optimizer, config: OptimizerConfig) -> bool:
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
