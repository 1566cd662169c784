"""What can be described."""

import hashlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image

from paragen_core.data.images import as_shown, open_image
from paragen_core.files import file_digest


@dataclass(frozen=True)
class Opened:
    picture: Image.Image
    digest: str
    """Of its file, where it has one. It seeds what is drawn."""


ImageLike = str | Path | bytes | Image.Image | Opened


def opened(image: ImageLike) -> Opened:
    if isinstance(image, Opened):
        return image
    if isinstance(image, Image.Image):
        return Opened(as_shown(image), hashlib.sha256(image.tobytes()).hexdigest())
    if isinstance(image, bytes):
        return Opened(open_image(BytesIO(image)), hashlib.sha256(image).hexdigest())
    return Opened(open_image(Path(image)), file_digest(Path(image)))
