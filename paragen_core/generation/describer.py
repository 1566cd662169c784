"""From pictures to paragraphs, with a model folder alone."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import TypeVar

from PIL import Image
from torch import Tensor

from paragen_core.data.images import BadImageError, as_shown, open_image
from paragen_core.errors import UserError
from paragen_core.features.caching import BATCH_SIZE
from paragen_core.features.extractor import Extractor
from paragen_core.generation.model_folder import load_model_folder

ImageLike = str | Path | bytes | Image.Image
Given = TypeVar("Given", bound=ImageLike)


class Describer:
    def __init__(self, folder: str | Path) -> None:
        self._writer, spec = load_model_folder(Path(folder))
        if spec is None:
            raise UserError(
                f"The model in {folder} was trained on precomputed features, which paragen cannot compute "
                "for a new image. Train with extract.precomputed=null to describe images."
            )
        self._extractor = Extractor.from_spec(spec)

    def describe(self, images: Iterable[ImageLike]) -> list[str]:
        """A paragraph for each image: a path, a file's bytes or a Pillow image. A bad one raises."""
        if isinstance(images, ImageLike):
            raise TypeError("describe() takes a list of images: write describe([image]).")
        paragraphs = []
        for _, outcome in self.describe_each(images):
            if isinstance(outcome, BadImageError):
                raise outcome
            paragraphs.append(outcome)
        return paragraphs

    def describe_each(self, images: Iterable[Given]) -> Iterator[tuple[Given, str | BadImageError]]:
        """Each image in turn, with its paragraph or with what is wrong with it."""
        remaining = iter(images)
        while batch := list(islice(remaining, BATCH_SIZE)):
            loaded = [self._load(image) for image in batch]
            good = [pixels for pixels in loaded if isinstance(pixels, Tensor)]
            paragraphs = self._writer.write(self._extractor(good) if good else [])
            for image, pixels in zip(batch, loaded, strict=True):
                yield image, next(paragraphs) if isinstance(pixels, Tensor) else pixels

    def _load(self, image: ImageLike) -> Tensor | BadImageError:
        try:
            if isinstance(image, Image.Image):
                return self._extractor.resize(as_shown(image))
            return self._extractor.resize(
                open_image(BytesIO(image) if isinstance(image, bytes) else Path(image))
            )
        except BadImageError as fault:
            return fault
