"""From pictures to paragraphs, with a model folder alone."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import TypeVar

from PIL import Image
from torch import Tensor

from paragen_core.data.images import BadImageError, as_shown, open_image
from paragen_core.errors import UserError
from paragen_core.families.recurrent.decoding.writer import Writer
from paragen_core.families.recurrent.encoder.extractor import Extractor
from paragen_core.families.recurrent.encoder.regions import Regions
from paragen_core.families.recurrent.equations.inputs import Subject, seed_of
from paragen_core.features.caching import BATCH_SIZE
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
    pixels: Tensor
    digest: str


class Describer:
    def __init__(self, folder: str | Path) -> None:
        self._writer, spec = load_model_folder(Path(folder))
        if spec is None:
            raise UserError(
                f"The model in {folder} was trained on precomputed features, which paragen cannot compute "
                "for a new image. Train with extract.precomputed=null to describe images."
            )
        self._extractor = Extractor.from_spec(spec)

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
            writer = replace(writer, decoding=writer.decoding.model_copy(update={"temperature": temperature}))
        _check_request(writer, stars, samples, regions)
        remaining = iter(images)
        while batch := list(islice(remaining, BATCH_SIZE)):
            loaded = [self._load(image) for image in batch]
            good = [one for one in loaded if isinstance(one, _Loaded)]
            found = self._extractor([one.pixels for one in good]) if good else []
            subjects = [
                Subject(Regions(r.features[:regions], r.boxes[:regions]), stars, seed_of(one.digest))
                for r, one in zip(found, good, strict=True)
            ]
            texts = writer.write(s.varied(n) if n else s for s in subjects for n in range(samples))
            described = (
                Description(list(islice(texts, samples)), s.regions.boxes.tolist()) for s in subjects
            )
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
        return _Loaded(self._extractor.resize(picture), digest)


def _check_request(writer: Writer, stars: int | None, samples: int, regions: int | None) -> None:
    if stars is not None and not writer.model.config.stars:
        raise UserError("This model was trained without ratings. Train with train.model.stars=true.")
    if stars not in (None, 1, 2, 3, 4, 5):
        raise UserError(f"A rating is 1 to 5 stars, not {stars!r}.")
    if not 1 <= samples <= MAX_SAMPLES or (regions is not None and regions < 1):
        raise UserError(f"Ask for 1 to {MAX_SAMPLES} samples, and for at least one region.")
    if samples > 1 and not writer.varies:
        raise UserError(
            "This model writes the same paragraph every time. Draw its words with --temperature 0.7, "
            "or train a VAE such as coherent-vae."
        )
