"""From pictures to paragraphs, with a model folder alone."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched, chain, islice, pairwise, tee
from pathlib import Path
from typing import Any, Self

import psutil
import torch
from PIL import Image

from paragen_core.data.images import BadImageError
from paragen_core.errors import UserError
from paragen_core.families.base import Writer
from paragen_core.features.caching import BATCH_SIZE
from paragen_core.features.encoder import Encoder, reopen_encoder
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.subjects import Subject, seed_of
from paragen_core.serving.model_folder import encoder_in, load_model_folder
from paragen_core.serving.opening import ImageLike, opened

MAX_SAMPLES = 100
_FEWEST_AT_ONCE, MOST_AT_ONCE = 8, 64
_WRITING_MEMORY = 500
"""For each byte of an encoded image. It goes to a language model's keys and values, in every layer."""
_MOST_THREADS = 4
"""Each may hold a photograph at its full size."""


@dataclass(frozen=True)
class Description:
    paragraphs: list[str]
    boxes: list[list[float]]
    """The regions that were used: left, top, right and bottom, as shares of the image."""


@dataclass(frozen=True)
class _Loaded:
    pixels: Any
    digest: str
    stars: int | None


@dataclass(frozen=True)
class _Seen:
    subject: Subject
    boxes: list[list[float]]


def encoder_of(folder: Path) -> EncoderSpec:
    if not (spec := encoder_in(folder)):
        raise UserError(
            f"The model in {folder} was trained on precomputed features, which paragen cannot compute "
            "for a new image. Train with extract.precomputed=null to describe images."
        )
    return spec


class Describer:
    def __init__(self, writer: Writer, encoder: Encoder[Any]) -> None:
        self._writer, self._encoder = writer, encoder

    @classmethod
    def load(cls, folder: str | Path, networks: Path | None = None) -> Self:
        writer, spec = load_model_folder(Path(folder), networks)
        return cls(writer, reopen_encoder(spec or encoder_of(Path(folder))))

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

    def describe_each[Given: ImageLike](
        self,
        images: Iterable[Given],
        *,
        stars: int | None = None,
        samples: int = 1,
        regions: int | None = None,
        temperature: float | None = None,
    ) -> Iterator[tuple[Given, Description | BadImageError]]:
        """Each image in turn, with what is written about it or with what is wrong with it."""
        self.check_rating(stars)
        given, asked = tee(images)
        outcomes = self.describe_rated(
            ((image, stars) for image in asked), samples=samples, regions=regions, temperature=temperature
        )
        yield from zip(given, outcomes, strict=True)

    def describe_rated(
        self,
        images: Iterable[tuple[ImageLike, int | None]],
        *,
        samples: int = 1,
        regions: int | None = None,
        temperature: float | None = None,
    ) -> Iterator[Description | BadImageError]:
        """For images that each come with their own rating, or none."""
        writer = self._writer if temperature is None else self._writer.at_temperature(temperature)
        _check_request(writer, samples, regions)
        for batch in _batches(self._seen(images, regions), samples, self._encoder.device):
            subjects = [one.subject for one in batch if isinstance(one, _Seen)]
            texts = writer.write(s.varied(n) if n else s for s in subjects for n in range(samples))
            for one in batch:
                yield Description(list(islice(texts, samples)), one.boxes) if isinstance(one, _Seen) else one

    @property
    def reads_stars(self) -> bool:
        return self._writer.reads_stars

    def check_rating(self, stars: int | None) -> None:
        if stars is not None and not self.reads_stars:
            raise UserError("This model was trained without ratings. Train with train.model.stars=true.")
        if stars not in (None, 1, 2, 3, 4, 5):
            raise UserError(f"A rating is 1 to 5 stars, not {stars!r}.")

    def _seen(
        self, images: Iterable[tuple[ImageLike, int | None]], regions: int | None
    ) -> Iterator[_Seen | BadImageError]:
        with ThreadPoolExecutor(min(_MOST_THREADS, torch.get_num_threads())) as pool:

            def start(image: ImageLike, stars: int | None) -> Future[_Loaded | BadImageError]:
                # Pillow reads its file on first use, and a caller may give one image twice.
                if isinstance(image, Image.Image):
                    image.load()
                return pool.submit(self._load, image, stars)

            started = ([start(*one) for one in batch] for batch in batched(images, BATCH_SIZE))
            # The next batch is being read while this one is encoded.
            for batch, _ in pairwise(chain(started, [[]])):
                loaded = [one.result() for one in batch]
                pixels = [one.pixels for one in loaded if isinstance(one, _Loaded)]
                found = iter(self._encoder(pixels) if pixels else [])
                for one in loaded:
                    if isinstance(one, _Loaded):
                        encoded, boxes = self._encoder.regions(next(found), regions)
                        yield _Seen(Subject(encoded, one.stars, seed_of(one.digest)), boxes)
                    else:
                        yield one

    def _load(self, image: ImageLike, stars: int | None) -> _Loaded | BadImageError:
        try:
            self.check_rating(stars)
            one = opened(image)
        except UserError as fault:
            return BadImageError(str(fault))
        return _Loaded(self._encoder.pixels(one.picture), one.digest, stars)


def _batches(
    seen: Iterable[_Seen | BadImageError], samples: int, device: torch.device
) -> Iterator[list[_Seen | BadImageError]]:
    """As large as half of the free memory allows, since a language model is far quicker on large ones."""
    batch: list[_Seen | BadImageError] = []
    paragraphs = room = 0
    for one in seen:
        batch.append(one)
        if isinstance(one, _Seen):
            size = _WRITING_MEMORY * sum(tensor.nbytes for tensor in one.subject.encoded.values())
            room = room or min(max(_free_bytes(device) // (2 * size), _FEWEST_AT_ONCE), MOST_AT_ONCE)
            paragraphs += samples
        if paragraphs >= room:
            yield batch
            batch, paragraphs = [], 0
    if batch:
        yield batch


def _free_bytes(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else psutil.virtual_memory().available


def _check_request(writer: Writer, samples: int, regions: int | None) -> None:
    if not 1 <= samples <= MAX_SAMPLES or (regions is not None and regions < 1):
        raise UserError(f"Ask for 1 to {MAX_SAMPLES} samples, and for at least one region.")
    if samples > 1 and not writer.varies:
        raise UserError(
            "This model writes the same paragraph every time. Draw its words with --temperature 0.7."
        )
