import numpy as np
import pytest
from PIL import Image

from paragen_core.data.images import BadImageError, open_image

RED, WHITE = (255, 0, 0), (255, 255, 255)


def transparent_palette():
    image = Image.new("P", (8, 8))
    image.putpalette([0, 0, 0])
    image.info["transparency"] = 0
    return image


@pytest.mark.parametrize(
    ("image", "file_format", "colour"),
    [
        (Image.new("RGB", (8, 8), RED), "WEBP", RED),
        (Image.new("RGB", (8, 8), RED), "JPEG", RED),
        (Image.new("RGB", (8, 8), RED).quantize(), "PNG", RED),
        (transparent_palette(), "PNG", WHITE),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", WHITE),
        (Image.new("LA", (8, 8), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("L", (8, 8), 90), "PNG", (90, 90, 90)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", RED),
        (Image.fromarray(np.full((8, 8), 90 * 257, np.uint16)), "PNG", (90, 90, 90)),
    ],
)
def test_a_picture_is_read_as_a_viewer_shows_it(image, file_format, colour, tmp_path):
    image.save(tmp_path / "named.png", file_format)
    assert open_image(tmp_path / "named.png").getpixel((4, 4)) == pytest.approx(colour, abs=4)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (20, 10)).save(tmp_path / "a.jpg", exif=exif)
    assert open_image(tmp_path / "a.jpg").size == (10, 20)


def test_a_bad_image_is_named_with_its_fault(tmp_path):
    Image.effect_noise((200, 200), 50).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:3000])
    (tmp_path / "page.jpg").write_text("<html>")
    Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    faults = {
        "no.jpg": "is missing",
        "cut.jpg": "is unreadable",
        "page.jpg": "is not an image",
        "huge.png": "has more than",
    }
    for name, fault in faults.items():
        with pytest.raises(BadImageError, match=f"{name} {fault}"):
            open_image(tmp_path / name)
