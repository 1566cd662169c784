import base64
import json
import shutil

import h5py
import numpy as np
import pytest
import torch
from PIL import Image
from samples import save_siglip, write_table

from paragen_core.data.prepared import Picture
from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.extract import DetectorRegions, ExtractConfig, GridRegions
from paragen_core.families.recurrent.encoder import extractor as extractor_module
from paragen_core.families.recurrent.encoder.extractor import Extractor
from paragen_core.families.recurrent.encoder.precomputed import import_features
from paragen_core.families.recurrent.encoder.regions import coverage, grid_boxes
from paragen_core.families.recurrent.presets import SCENE_FEATURES
from paragen_core.features import caching
from paragen_core.features.encoder import reopen_encoder
from paragen_core.features.spec import EncoderSpec
from paragen_core.features.store import FeatureStore
from paragen_core.files import file_digest

PICTURE = Image.merge(
    "RGB", [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.new("L", (256, 256))]
)


def features(config, picture=PICTURE):
    extractor = Extractor(config)
    return extractor([extractor.pixels(picture)])[0]["features"].float()


def test_a_region_is_the_mean_of_the_cells_under_it():
    boxes = grid_boxes(GridRegions(sides=[1, 2]))
    assert boxes[2].tolist() == [0.5, 0, 1, 0.5]
    expected = torch.tensor([[0, 2, 4], [0, 1, 2], [0, 0, 0]]) / 9
    torch.testing.assert_close(coverage(boxes, 3, 3)[2].view(3, 3), expected)


def test_the_scenes_backbone_gives_the_features_that_caches_hold():
    """If this fails after a deliberate change, raise Extractor.version."""
    found = features(ExtractConfig(**SCENE_FEATURES))
    assert (Extractor.version, found.shape) == (1, (5, 256))
    assert found[:, 0].tolist() == pytest.approx([-0.908, -0.878, -0.832, -0.821, -0.818], abs=0.005)


@pytest.mark.parametrize("family", ["Siglip", "Dinov2"])
def test_the_whole_image_region_is_what_transformers_gives(family, tmp_path):
    import transformers

    prefix = "SiglipVision" if family == "Siglip" else family
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "image_size": 32,
        "patch_size": 8,
    }
    model = getattr(transformers, f"{prefix}Model")(getattr(transformers, f"{prefix}Config")(**sizes)).eval()
    model.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3})
    )
    picture = PICTURE.resize((32, 32))
    output = model((torch.tensor(np.array(picture)).permute(2, 0, 1)[None] / 255 - 0.5) / 0.25)
    whole = output.pooler_output[0] if family == "Siglip" else output.last_hidden_state[0, 1:].mean(dim=0)
    found = features(ExtractConfig(backbone=str(tmp_path), image_size=32), picture)
    torch.testing.assert_close(found[0], torch.nn.functional.layer_norm(whole, [16]), atol=5e-3, rtol=0)
    assert len(found.unique(dim=0)) == 14


@pytest.mark.parametrize("hardware", [torch.float32, torch.bfloat16])
def test_auto_precision_is_close_to_float32_and_does_not_depend_on_the_batch(hardware, tmp_path, monkeypatch):
    monkeypatch.setattr(extractor_module, "best_precision", lambda device: hardware)
    plain = ExtractConfig(backbone=str(save_siglip(tmp_path)), image_size=48)
    exact, quick = Extractor(plain), Extractor(plain.model_copy(update={"precision": "auto"}))
    pixels = [quick.pixels(Image.effect_noise((40, 40), 60).convert("RGB")) for _ in range(3)]
    expected, found = (torch.stack([one["features"] for one in e(pixels)]).float() for e in (exact, quick))
    assert torch.cosine_similarity(expected, found, dim=2).min() > 0.99
    assert torch.equal(expected, found) == (hardware == torch.float32)
    assert hardware == torch.float32 or torch.equal(quick(pixels[1:2])[0]["features"].float(), found[1])
    assert quick.spec.identity != exact.spec.identity


def test_the_cache_key_follows_weights_and_pixels_but_not_names(tiny_backbone, tmp_path):
    def identity(folder, **changes):
        return Extractor(ExtractConfig(backbone=str(folder), **changes)).spec.identity

    copy = shutil.copytree(tiny_backbone, tmp_path / "copy")
    assert identity(copy) == identity(tiny_backbone) != identity(tiny_backbone, image_size=64)
    spec = Extractor(ExtractConfig(backbone=str(copy))).spec
    with (copy / "model.safetensors").open("ab") as file:
        file.write(b" ")
    with pytest.raises(UserError, match="not the one that this model was trained on"):
        reopen_encoder(spec)


def test_an_interrupted_extraction_goes_on_where_it_stopped(tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "BATCH_SIZE", 2)
    write_table(tmp_path, 5)
    images = {file_digest(path): path for path in sorted(tmp_path.glob("pictures/*"))}
    extractor, cache = (
        Extractor(ExtractConfig(backbone=str(tiny_backbone), image_size=64)),
        FeatureStore(tmp_path / "c"),
    )
    with pytest.raises(UserError, match="changed after it was prepared"):
        caching.fill_cache(cache, extractor, images | {"0" * 64: tmp_path / "pictures/0.png"})
    assert [caching.fill_cache(cache, extractor, images) for _ in range(2)] == [1, 0]
    last, path = list(images.items())[3]
    torch.testing.assert_close(
        cache[last]["features"].float(), features(extractor.config, Image.open(path)), atol=5e-3, rtol=0
    )


PICTURES = [Picture("images/000007.jpg", "aa", ""), Picture("8", "bb", "")]
ARRAYS = {
    "7": np.arange(52 * 3, dtype="f4").reshape(52, 3),
    "8": np.ones((25, 3), "f4"),
    "9": np.ones((1, 3), "f4"),
}


def write_tsv(path, arrays):
    def row(name, array):
        boxes = np.tile(np.array([10, 20, 50, 100], "f4"), (len(array), 1))
        return "\t".join(
            [
                name,
                "100",
                "200",
                str(len(array)),
                *(base64.b64encode(a).decode() for a in (boxes.tobytes(), array.tobytes())),
            ]
        )

    path.write_text("".join(row(*item) + "\r\n" for item in arrays.items()))
    return path


def imported(path, tmp_path):
    store = FeatureStore(tmp_path / "store")
    import_features(path, PICTURES, store)
    return store["aa"], store["bb"]


def test_bottom_up_features_keep_their_counts_and_boxes(tmp_path):
    seven, eight = imported(write_tsv(tmp_path / "train.tsv.0", ARRAYS), tmp_path)
    assert (seven["features"].tolist(), len(eight["features"])) == (ARRAYS["7"].tolist(), 25)
    assert eight["boxes"][0].tolist() == pytest.approx([0.1, 0.1, 0.5, 0.5])


def test_npz_features_may_be_regions_or_a_grid(tmp_path):
    np.savez(tmp_path / "7.npz", feat=ARRAYS["7"])
    np.savez(tmp_path / "8.npz", z=np.ones((14, 14, 3)))
    assert [regions["features"].shape for regions in imported(tmp_path, tmp_path)] == [(52, 3), (196, 3)]
    np.savez(tmp_path / "8.npz", feat=np.array([{}], object))
    with pytest.raises(UserError, match=r"8\.npz must hold an array of numbers"):
        imported(tmp_path, tmp_path)


def test_densecap_rows_follow_their_list_of_images(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["feats"], file["boxes"] = np.arange(12.0).reshape(2, 2, 3), np.full((2, 2, 4), 180.0)
    (tmp_path / "f.txt").write_text("/a/8.jpg\n")
    with pytest.raises(UserError, match=r"lists 1 images, but .* has 2 rows"):
        imported(tmp_path / "f.h5", tmp_path)
    (tmp_path / "f.txt").write_text("/a/8.jpg\n/a/7.jpg\n")
    seven, _ = imported(tmp_path / "f.h5", tmp_path)
    assert (seven["features"][0].tolist(), seven["boxes"][0].tolist()) == ([6, 7, 8], [0.25, 0.25, 0.5, 0.5])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"7": ARRAYS["7"]}, "no features for 1 images: 8"),
        (ARRAYS | {"8": np.ones((0, 3), "f4")}, "The image 8 has no regions"),
        (ARRAYS | {"8": np.ones((2, 4), "f4")}, "8 has features of size 4"),
        (ARRAYS | {"8": np.full((2, 3), np.nan, "f4")}, "features of 8 hold NaN"),
    ],
)
def test_unusable_features_are_named(arrays, message, tmp_path):
    with pytest.raises(UserError, match=message):
        imported(write_tsv(tmp_path / "f.tsv", arrays), tmp_path)


def test_a_backbone_that_cannot_be_used_is_named(tiny_backbone, tmp_path):
    with pytest.raises(UserError, match=r"extract\.layer=-9"):
        features(ExtractConfig(backbone=str(tiny_backbone), layer=-9))
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(UserError, match=r"has no model\.safetensors"):
        features(ExtractConfig(backbone=str(tmp_path)))


def save_detr(folder):
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch.manual_seed(0)
    trunk = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"])
    sizes = {
        f"{part}_{size}": 1
        for part in ("encoder", "decoder")
        for size in ("layers", "ffn_dim", "attention_heads")
    }
    config = DetrConfig(backbone_config=trunk, d_model=16, num_queries=6, init_std=0.5, **sizes)
    DetrForObjectDetection(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3})
    )
    return str(folder)


@pytest.mark.parametrize("family", ["timm", "siglip"])
def test_a_detectors_boxes_go_with_any_backbone(family, tiny_backbone, tmp_path):
    backbone = tiny_backbone if family == "timm" else save_siglip(tmp_path / "siglip")
    regions = DetectorRegions(kind="detector", model=save_detr(tmp_path / "detr"), count=4)
    extractor = Extractor(ExtractConfig(backbone=str(backbone), image_size=64, regions=regions))
    pixels = [extractor.pixels(picture) for picture in (PICTURE, PICTURE.rotate(90))]
    (first, second), (alone,) = extractor(pixels), extractor(pixels[1:])
    assert (len(first["features"]), first["boxes"].shape) == (4, (4, 4))
    assert (first["boxes"][:, 2:] > first["boxes"][:, :2]).all()
    assert not torch.equal(first["boxes"], second["boxes"])
    torch.testing.assert_close(alone["features"], second["features"], atol=1e-2, rtol=0)


@pytest.mark.slow
def test_the_papers_shape_comes_from_detr_and_vgg():
    import timm

    regions = DetectorRegions(kind="detector")
    assert features(ExtractConfig(backbone="timm/vgg16.tv_in1k", layer="fc7", regions=regions)).shape == (
        50,
        4096,
    )
    whole = features(
        ExtractConfig(backbone="timm/vgg16.tv_in1k", layer="fc7", regions=GridRegions(sides=[1]))
    )
    vgg = timm.create_model("hf-hub:timm/vgg16.tv_in1k", pretrained=True).eval()
    pixels = timm.data.create_transform(**timm.data.resolve_model_data_config(vgg) | {"crop_pct": 1})(PICTURE)
    stock = vgg.forward_head(vgg.forward_features(pixels[None]), pre_logits=True)
    # RoIAlign takes means where VGG's last pooling takes maxima.
    assert torch.corrcoef(torch.cat([whole, stock.detach()]))[0, 1] > 0.8


@pytest.mark.parametrize("damage", [lambda whole: whole[:-9], lambda whole: whole[:-400] + bytes(400)])
def test_a_damaged_file_in_the_cache_is_computed_again(damage, tiny_backbone, tmp_path):
    write_table(tmp_path, 3)
    images = {file_digest(path): path for path in tmp_path.glob("pictures/*")}
    extractor, cache = (
        Extractor(ExtractConfig(backbone=str(tiny_backbone), image_size=64)),
        FeatureStore(tmp_path / "c"),
    )
    caching.fill_cache(cache, extractor, images)
    path = cache.path(digest := min(images))
    before = cache[digest]["features"].clone()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=f"{digest}.safetensors is damaged"):
        cache[digest]
    assert caching.fill_cache(cache, extractor, images) == 1
    torch.testing.assert_close(cache[digest]["features"], before, atol=5e-3, rtol=0)


def test_the_detector_sees_512_pixels_but_a_stored_model_what_it_saw(tiny_backbone, tmp_path):
    regions = DetectorRegions(kind="detector", model=save_detr(tmp_path / "detr"), count=4)
    extractor = Extractor(ExtractConfig(backbone=str(tiny_backbone), regions=regions))
    assert [pixels.shape[1] for pixels in extractor.pixels(PICTURE)] == [224, 512]
    stored = extractor.spec.model_dump()
    del stored["config"]["regions"]["image_size"]
    earlier = reopen_encoder(EncoderSpec.model_validate(stored))
    assert [pixels.shape[1] for pixels in earlier.pixels(PICTURE)] == [224, 224]
    assert earlier.config.canonical() == {
        "image_size": 224,
        "layer": -1,
        "regions": {"kind": "detector", "count": 4},
    }


def test_an_empty_npz_names_its_image(tmp_path):
    np.savez(tmp_path / "7.npz", feat=np.ones((0, 3)))
    with pytest.raises(UserError, match="The image 7 has no regions"):
        imported(tmp_path, tmp_path)
