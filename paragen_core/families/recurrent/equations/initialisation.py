"""First weights under which the image reaches the words. The papers do not state theirs.

Seven layers lie between a region and the first word. With torch's defaults each shrinks the
image's signal, and the word RNN learns to write without it. None of this changes the equations.
"""

import torch
from torch import Tensor, nn

from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.families.recurrent.equations.word_rnn import WordRNN


def _keep_variance(module: nn.Module, nonlinearity: str = "linear") -> None:
    for name, parameter in module.named_parameters():
        if parameter.dim() == 1:
            nn.init.zeros_(parameter)
        elif "weight_hh" in name:
            for gate in parameter.split(parameter.shape[1]):
                nn.init.orthogonal_(gate)
        else:
            nn.init.kaiming_normal_(parameter, nonlinearity=nonlinearity)  # type: ignore[arg-type]


@torch.no_grad()
def initialise_words(rnn: WordRNN, token_counts: Tensor) -> None:
    _keep_variance(rnn.rnn)
    nn.init.normal_(rnn.embedding.weight, std=rnn.topic_scale or 0.1)
    # Otherwise the first steps bend the topics into a constant, to learn which words are common.
    rnn.output.bias.copy_(((token_counts + 1) / (token_counts + 1).sum()).log())


@torch.no_grad()
def initialise(model: Generator, images: Images, token_counts: Tensor) -> None:
    """`images` is a sample of the training images."""
    pooling, images = model.pooling, model.seen(images)
    parts: list[nn.Module | None] = [pooling.projection, model.get_submodule("topic_projection")]
    if isinstance(model, HierarchicalModel):
        parts += [model.sentence_rnn.rnn, model.coupling, model.coherence]
        _keep_variance(model.sentence_rnn.topic, "relu")
    for part in filter(None, parts):
        _keep_variance(part)
    if model.stars is not None:
        model.stars.usual.copy_(images.stars.mode().values)
    initialise_words(model.word_rnn, token_counts)
    regions = images.features[images.mask]
    spread = regions.std(dim=0, correction=0)
    pooling.mean.copy_(regions.mean(dim=0))
    pooling.std.copy_(spread + 0.1 * spread.mean() + 1e-6)
    # A maximum is positive for every image, which would saturate the sentence RNN.
    pooling.projection.bias.sub_(pooling(images).mean(dim=0))
