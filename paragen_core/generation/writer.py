"""From region features to prose."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from paragen_core.config.decoding import DecodingConfig
from paragen_core.data.text import to_prose
from paragen_core.data.vocabulary import Vocabulary
from paragen_core.features.regions import Regions
from paragen_core.generation.decoder import decode
from paragen_core.models.hierarchical import HierarchicalModel
from paragen_core.models.inputs import Images

BATCH_SIZE = 256


@dataclass(frozen=True)
class Writer:
    model: HierarchicalModel
    vocabulary: Vocabulary
    decoding: DecodingConfig

    def write(self, images: Iterable[Regions]) -> Iterator[str]:
        device = next(self.model.parameters()).device
        remaining = iter(images)
        while batch := list(islice(remaining, BATCH_SIZE)):
            for paragraph in decode(self.model, Images.stack(batch, device), self.decoding):
                yield to_prose(map(self.vocabulary.decode, paragraph))
