"""Policy gradient: self-critical training (Rennie et al. 2017) and, with critics, adversarial training."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.fine_tuning import FineTuningConfig
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.inputs import Ids, Images, Paragraphs
from paragen_core.families.recurrent.training.examples import ParagraphExamples
from paragen_core.families.recurrent.training.rewards import CriticReward, OverlapReward
from paragen_core.text.vocabulary import Vocabulary


class Policy(nn.Module):
    """Draws paragraphs, and makes those likelier that earn more than the others of their image."""

    def __init__(
        self,
        config: FineTuningConfig,
        decoding: DecodingConfig,
        overlap: OverlapReward | None,
        critics: CriticReward | None,
    ) -> None:
        super().__init__()
        self.config, self.overlap, self.critics = config, overlap, critics
        own = {"method": "paragraph", "temperature": config.temperature, "rating_contrast": 0.0}
        self.decoding = decoding.model_copy(update=own)

    def weights(self, tuning_epoch: int) -> dict[str, float]:
        """Terms of no weight are only reported. New critics learn for an epoch before they are believed."""
        if self.critics is None:
            return {"policy": 1, "reward": 0}
        waits = tuning_epoch == 1 < self.config.epochs
        return {"policy": not waits, "reward": 0, "critics": 1, "critics_real": 0, "critics_drawn": 0}

    def forward(self, model: Generator, images: Images, indices: Sequence[int]) -> dict[str, Tensor]:
        count = self.config.samples
        repeated = images.repeated(count)
        drawn = decode(model.eval(), repeated, self.decoding)
        # The stop is not drawn, so it is not reinforced either.
        paragraphs = Paragraphs.stack(drawn).unstopped()
        rewards, terms = images.features.new_zeros(len(drawn)), {}
        if self.overlap is not None:
            examples = [index for index in indices for _ in range(count)]
            rewards += torch.from_numpy(self.overlap(drawn, examples)).to(rewards)
        if self.critics is not None:
            belief, terms = self.critics(paragraphs, images, indices)
            rewards += self.config.reward.critics * belief
        by_image = rewards.view(-1, count)
        advantages = (by_image - by_image.mean(dim=1, keepdim=True)) / (count - 1)
        # With dropout on, this would be the gradient of another policy than the one that drew. cuDNN
        # needs its layers in training mode all the same.
        for module in model.modules():
            module.training = not isinstance(module, nn.Dropout)
        loss = model(repeated, paragraphs, advantages.flatten())["word"]
        model.train()
        return {"policy": loss, "reward": by_image.mean(dim=1).sum(), **terms}


def build_policy(
    examples: ParagraphExamples, vocabulary: Vocabulary, decoding: DecodingConfig, captions: Sequence[Ids]
) -> Policy | None:
    config = examples.config.fine_tuning
    if not config.epochs:
        return None
    overlap = critics = None
    if any(config.reward.model_dump(exclude={"critics"}).values()):
        overlap = OverlapReward(config.reward, examples, vocabulary)
    if config.reward.critics:
        critics = CriticReward(examples, captions, len(vocabulary))
    return Policy(config, decoding, overlap, critics)
