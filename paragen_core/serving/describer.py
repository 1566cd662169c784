"""From pictures to paragraphs, with a model folder alone."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from PIL import Image

from paragen_core.batching import batched
from paragen_core.data.images import BadImageError, as_shown, open_image
from paragen_core.errors import UserError
from paragen_core.families.base import Writer
from paragen_core.features.caching import BATCH_SIZE
from paragen_core.features.encoder import Encoder, reopen_encoder
from paragen_core.features.subjects import Subject, seed_of
from paragen_core.files import file_digest
from paragen_core.serving.model_folder import load_model_folder

ImageLike = str | Path | bytes | Image.Image
Given = TypeVar("Given", bound=ImageLike)
MAX_SAMPLES = 100


@dataclass(frozen=True)
class Description:
    paragraphs: list[str]
    boxes: list[list[float]]
    """The regions that were used: left, top, right and bottom, as shares of the image."""


@dataclass(frozen=True)
class _Loaded:
    pixels: Any
    digest: str


class Describer:
    def __init__(self, writer: Writer, encoder: Encoder[Any]) -> None:
        self._writer, self._encoder = writer, encoder

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        writer, spec = load_model_folder(Path(folder))
        if spec is None:
            raise UserError(
                f"The model in {folder} was trained on precomputed features, which paragen cannot compute "
                "for a new image. Train with extract.precomputed=null to describe images."
            )
        return cls(writer, reopen_encoder(spec))

    def describe(self, images: Iterable[ImageLike], *, stars: int | None = None) -> list[str]:
        """A paragraph for each image: a path, a file's bytes or a Pillow image. A bad one raises."""
        if isinstance(images, ImageLike):
            raise TypeError("describe() takes a list of images: write describe([image]).")
        paragraphs = []
        for _, outcome in self.describe_each(images, stars=stars):
            if isinstance(outcome, BadImageError):
                raise outcome
            paragraphs += outcome.paragraphs
        return paragraphs

    def describe_each(
        self,
        images: Iterable[Given],
        *,
        stars: int | None = None,
        samples: int = 1,
        regions: int | None = None,
        temperature: float | None = None,
    ) -> Iterator[tuple[Given, Description | BadImageError]]:
        """Each image in turn, with what is written about it or with what is wrong with it."""
        writer = self._writer
        if temperature is not None:
            writer = writer.at_temperature(temperature)
        _check_request(writer, stars, samples, regions)
        for batch in batched(images, BATCH_SIZE):
            loaded = [self._load(image) for image in batch]
            good = [one for one in loaded if isinstance(one, _Loaded)]
            found = self._encoder([one.pixels for one in good]) if good else []
            seen = [self._encoder.regions(encoded, regions) for encoded in found]
            subjects = [
                Subject(e, stars, seed_of(one.digest)) for (e, _), one in zip(seen, good, strict=True)
            ]
            texts = writer.write(s.varied(n) if n else s for s in subjects for n in range(samples))
            described = (Description(list(islice(texts, samples)), boxes) for _, boxes in seen)
            for image, one in zip(batch, loaded, strict=True):
                yield image, next(described) if isinstance(one, _Loaded) else one

    def _load(self, image: ImageLike) -> _Loaded | BadImageError:
        try:
            if isinstance(image, Image.Image):
                picture, digest = as_shown(image), hashlib.sha256(image.tobytes()).hexdigest()
            elif isinstance(image, bytes):
                picture, digest = open_image(BytesIO(image)), hashlib.sha256(image).hexdigest()
            else:
                picture, digest = open_image(Path(image)), file_digest(Path(image))
        except BadImageError as fault:
            return fault
        return _Loaded(self._encoder.pixels(picture), digest)


def _check_request(writer: Writer, stars: int | None, samples: int, regions: int | None) -> None:
    if stars is not None and not writer.reads_stars:
        raise UserError("This model was trained without ratings. Train with train.model.stars=true.")
    if stars not in (None, 1, 2, 3, 4, 5):
        raise UserError(f"A rating is 1 to 5 stars, not {stars!r}.")
    if not 1 <= samples <= MAX_SAMPLES or (regions is not None and regions < 1):
        raise UserError(f"Ask for 1 to {MAX_SAMPLES} samples, and for at least one region.")
    if samples > 1 and not writer.varies:
        raise UserError(
            "This model writes the same paragraph every time. Draw its words with --temperature 0.7."
        )
