"""Adam and its schedule."""

import math

import torch
from torch import nn

from paragen_core.config.schedule import OptimizerConfig, Schedule
from paragen_core.families.recurrent.config.train import TrainConfig

_WORDS, _TOPICS, _CRITICS = range(3)


def _group(name: str) -> int:
    return _CRITICS if "critics." in name else _WORDS if "word_rnn." in name else _TOPICS


def build_optimizer(model: nn.Module, config: OptimizerConfig) -> torch.optim.Optimizer:
    groups = [
        {"params": [parameter for name, parameter in model.named_parameters() if _group(name) == group]}
        for group in (_WORDS, _TOPICS, _CRITICS)
    ]
    return torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)


def begin_epoch(optimizer: torch.optim.Optimizer, schedule: Schedule, epoch: int) -> float:
    """Sets the epoch's rates, and gives the word RNN's."""
    rate, config, groups = schedule.learning_rate(epoch), schedule.optimizer, optimizer.param_groups
    limit = config.topic_rate_limit or math.inf
    if epoch <= schedule.epochs:
        limit *= rate / config.learning_rate
    groups[_WORDS]["lr"], groups[_TOPICS]["lr"] = rate, min(rate, limit)
    if isinstance(schedule, TrainConfig):
        groups[_CRITICS]["lr"] = schedule.fine_tuning.critic_rate
    if epoch == schedule.epochs + 1:
        # Adam's averages are of another loss, and would take a thousand steps to fade.
        optimizer.state.clear()
    return rate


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
