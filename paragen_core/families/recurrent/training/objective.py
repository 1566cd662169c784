"""What training minimises: the papers' loss, and in fine-tuning the policy's and the critics' too."""

import math
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor, nn

from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.families.recurrent.training.policy import Policy
from paragen_core.training.objective import Objective


class ParagraphObjective(Objective):
    def __init__(self, model: Generator, config: TrainConfig, policy: Policy | None = None) -> None:
        super().__init__()
        self.model, self.config, self.policy = model, config, policy
        self._tuning_epoch = 0

    def begin(self, epoch: int) -> dict[str, float]:
        config, tuning = self.config.objective, self.config.fine_tuning
        weights = {"sentence": config.lambda_sentence, "word": config.lambda_word}
        if self.config.model.latent:
            warmth = min(1, max(0, epoch - 1) / config.kl_warm_up) if config.kl_warm_up else 1
            weights |= {"kl_above_free": config.lambda_kl * warmth, "kl": 0}
        self._tuning_epoch = max(0, epoch - self.config.epochs)
        if self.policy is None or not self._tuning_epoch:
            return weights
        likelihood = {name: weight * tuning.likelihood for name, weight in weights.items()}
        return likelihood | self.policy.weights(self._tuning_epoch)

    def parameter_groups(self) -> list[list[nn.Parameter]]:
        """The word RNN, the layers that make its topics, and the critics."""
        groups: list[list[nn.Parameter]] = [[], [], []]
        for name, parameter in self.named_parameters():
            groups[2 if "critics." in name else 0 if "word_rnn." in name else 1].append(parameter)
        return groups

    def rates(self, epoch: int, step: int, steps: int) -> Sequence[float]:
        optimizer, tuning = self.config.optimizer, self.config.fine_tuning
        if epoch <= self.config.epochs:
            done = step * self.config.last_epoch / (steps * self.config.epochs)
            return *optimizer.rates(epoch, done), tuning.critic_rate
        rate = tuning.learning_rate
        return rate, min(rate, optimizer.topic_rate_limit or math.inf), tuning.critic_rate

    def changes_loss(self, epoch: int) -> bool:
        return epoch == self.config.epochs + 1

    def forward(self, images: Images, paragraphs: Paragraphs, indices: Sequence[int]) -> dict[str, Tensor]:
        terms = self._likelihood(images, paragraphs)
        if self.policy is not None and self._tuning_epoch and self.training:
            terms |= self.policy(self.model, images, indices)
        return terms

    def _likelihood(self, images: Images, paragraphs: Paragraphs) -> dict[str, Tensor]:
        model, terms = self.model, {}
        if isinstance(model, HierarchicalModel) and model.latent is not None:
            posterior = model.posterior(images, paragraphs)
            images = replace(images, latent=posterior.sample(images.normal(model.latent.size)))
            kl = posterior.kl()
            terms = {"kl": kl.sum(), "kl_above_free": (kl - self.config.objective.free_nats).relu().sum()}
        return {**model(images, paragraphs), **terms}
