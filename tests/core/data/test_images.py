import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from paragen_core.data.images import BadImageError, open_image, open_small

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
    for name in ("large.jpg", "large.png", "large.tif"):
        Image.new("RGB", (1200, 600)).save(tmp_path / name, exif=exif)
        assert open_small(tmp_path / name).size == (300, 600)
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


@pytest.mark.parametrize(
    ("white", "kind"), [(1.0, np.float32), (255.0, np.float32), (255, np.int32), (4095, np.uint16)]
)
def test_a_tiff_of_any_depth_runs_from_black_to_white(white, kind, tmp_path):
    Image.fromarray(np.array([[0, white / 2, white]], kind)).save(tmp_path / "a.tif")
    assert np.asarray(open_image(tmp_path / "a.tif"))[0, :, 0].tolist() == pytest.approx([0, 127, 255], abs=1)


def test_a_phones_photograph_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), RED)).save(tmp_path / "a.HEIC", exif=exif.tobytes())
    for image in open_image(tmp_path / "a.HEIC"), open_small(tmp_path / "a.HEIC"):
        assert image.size == (32, 64)
        assert image.getpixel((4, 4)) == pytest.approx(RED, abs=6)


def test_large_photographs_are_checked_in_little_memory(tmp_path):
    Image.new("RGB", (8000, 6000), RED).save(tmp_path / "a.jpg")
    script = (
        "import pathlib, sys; from paragen_core.data.checking import check_images;"
        "assert len(check_images(dict.fromkeys(range(12), pathlib.Path(sys.argv[1])), 12)[0]) == 12;"
        "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )
    if sys.platform != "linux":
        pytest.skip("reads /proc")
    assert int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"])) < 400_000
