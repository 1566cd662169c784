"""From a model's parameters to its generator."""

from paragen_core.families.recurrent.config.model import ModelConfig
from paragen_core.families.recurrent.equations.flat import FlatModel
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel


def build_model(config: ModelConfig, feature_size: int, vocabulary_size: int) -> Generator:
    return (FlatModel if config.flat else HierarchicalModel)(config, feature_size, vocabulary_size)
