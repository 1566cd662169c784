"""Nothing that is held out is trained on."""

import json
import random
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, PngImagePlugin
from samples import params

from paragen_core.data.prepared import Prepared
from paragen_core.data.records import SPLITS
from paragen_core.data.seen import trained_on
from paragen_core.data.splits import hashed_split
from paragen_core.files import file_digest
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare

SHARED = "training texts whose picture is held out too"


def photograph(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    patches = np.random.default_rng(number).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(patches).resize((160, 120), Image.Resampling.BICUBIC).save(path)


def retag(path):
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Author", "someone")
    Image.open(path).copy().save(path, pnginfo=tags)


def write(root, rows):
    """Rows of image, text and split. Images that are not there yet are made."""
    for number, (image, *_) in enumerate(rows):
        if not (root / "data" / image).exists():
            photograph(root / "data" / image, number)
    (root / "data/t.csv").write_text("\n".join(["image,text,split", *map(",".join, rows)]))


def unsplit(count, name="{}.png"):
    return [(name.format(number), f"A photo number {number}.", "") for number in range(count)]


def prepared(root, *assignments):
    shutil.rmtree(root / "outputs", ignore_errors=True)
    config = params("prepare.source={kind: files, path: data}", "prepare.split_by=picture", *assignments)
    prepare(config.prepare, Outputs(root))
    data = Prepared(root / "outputs/prepare")
    splits = {text.image_id: split for split in SPLITS for text in data.texts(split)}
    return splits, Outputs(root).manifest("prepare").summary


@pytest.mark.parametrize("held_out", ["eval/{}.png", "test_images/{}.png", "photos/test-2/{}.png"])
def test_a_path_that_names_a_split_gives_it(held_out, tmp_path):
    write(tmp_path, unsplit(40, "train_images/{}.png") + unsplit(10, held_out))
    splits, _ = prepared(tmp_path, "prepare.val_from_train=true")
    assert {i for i, split in splits.items() if split == "test"} == {held_out.format(n) for n in range(10)}


def test_an_older_project_keeps_its_splits_and_stops_training_on_what_is_named_held_out(tmp_path):
    write(tmp_path, rows := unsplit(40, "train/{}.png") + unsplit(10, "test/{}.png"))
    before = {i: hashed_split(file_digest(tmp_path / "data" / i), params().prepare) for i, *_ in rows}
    leaked = {i for i, split in before.items() if split == "train" and i.startswith("test")}
    splits, summary = prepared(tmp_path, f"prepare.split_by={params().prepare.split_by}")
    assert splits == {i: split for i, split in before.items() if i not in leaked}
    assert list(summary["left_out"].values()) == [len(leaked)] != [0]


def test_copies_at_another_size_or_encoding_are_never_on_both_sides(tmp_path):
    write(tmp_path, rows := unsplit(50))
    for number in range(50):
        picture = Image.open(tmp_path / f"data/{number}.png")
        picture.resize((80, 60) if number % 2 else (224, 224)).save(tmp_path / f"data/{number}.jpg")
    before, _ = prepared(tmp_path)
    write(tmp_path, rows + unsplit(50, "{}.jpg"))
    splits, summary = prepared(tmp_path)
    assert all(len({splits.get(f"{n}.png"), splits.get(f"{n}.jpg")} - {None}) == 1 for n in range(50))
    assert all(splits[i] == split for i, split in before.items() if i in splits)
    assert summary["left_out"][SHARED] > 5
    assert sum(summary["left_out"].values()) == 100 - len(splits)


def test_the_training_side_of_your_own_splits_gives_way(tmp_path):
    rows = [(f"{n}.png", "A photo." if n % 3 == 0 else f"Photo {n}.", SPLITS[n // 3]) for n in range(9)]
    write(tmp_path, rows)
    shutil.copy(tmp_path / "data/4.png", tmp_path / "data/1.png")
    splits, summary = prepared(tmp_path)
    assert "1.png" not in splits
    assert splits["4.png"] == "val"
    assert summary["left_out_examples"] == {SHARED: ["1.png (as 4.png)"]}
    assert summary["held_out_texts_in_training"] == {"val": 1, "test": 1}


def test_products_on_white_that_differ_in_a_word_are_different_pictures(tmp_path):
    words = ["MINT", "PLUM", "LIME", "PEAR", "FIG", "YUZU"]
    (tmp_path / "data").mkdir()
    for word in words:
        picture = Image.new("RGB", (400, 400), "white")
        pen = ImageDraw.Draw(picture)
        pen.rectangle((120, 80, 280, 320), "navy")
        pen.text((180, 190), word, "white", font_size=16)
        picture.save(tmp_path / f"data/{word}.jpg")
    write(tmp_path, [(f"{word}.jpg", "A tub.", SPLITS[n // 2]) for n, word in enumerate(words)])
    assert len(prepared(tmp_path)[0]) == 6


def test_coco_of_two_years_trains_on_no_image_that_either_holds_out(tmp_path):
    releases = {"train2014": [1, 2], "val2014": [3, 4, 5], "train2017": [1, 2, 3, 4], "val2017": [5]}
    (tmp_path / "data/annotations").mkdir(parents=True)
    for release, ids in releases.items():
        for number in ids:
            photograph(tmp_path / f"data/{release}/{release}_{number}.png", number)
        content = {
            "images": [{"id": n, "file_name": f"{release}_{n}.png"} for n in ids],
            "annotations": [{"image_id": n, "caption": f"A photo {n}"} for n in ids],
        }
        (tmp_path / f"data/annotations/captions_{release}.json").write_text(json.dumps(content))
    _, summary = prepared(tmp_path)
    assert summary["paragraphs"] == {"train": 2, "val": 3, "test": 0}
    assert summary["left_out"] == {SHARED: 2, "captions of images that an earlier file has": 3}


def test_new_tags_and_another_order_of_rows_move_nothing(tmp_path):
    write(tmp_path, rows := unsplit(40))
    splits, summary = prepared(tmp_path)
    first = Outputs(tmp_path).manifest("prepare").id
    write(tmp_path, random.Random(0).sample(rows, 40))
    assert prepared(tmp_path) == (splits, summary)
    assert Outputs(tmp_path).manifest("prepare").id == first
    for image, *_ in rows:
        retag(tmp_path / "data" / image)
    assert prepared(tmp_path)[0] == splits


def test_an_earlier_runs_training_pictures_are_known_again(tmp_path):
    write(tmp_path, [(f"{n}.png", "A photo.", "train" if n < 4 else "val") for n in range(6)])
    prepared(tmp_path)
    earlier = Prepared(shutil.copytree(tmp_path / "outputs/prepare", tmp_path / "earlier"))
    retag(tmp_path / "data/1.png")
    Image.open(tmp_path / "data/2.png").resize((100, 75)).save(tmp_path / "data/2.png", "JPEG")
    write(tmp_path, [(f"{n}.png", "A photo.", "train" if n in (3, 4) else "val") for n in range(6)])
    prepared(tmp_path)
    today = Prepared(tmp_path / "outputs/prepare")
    assert trained_on(earlier.training_pictures, today) == {"0.png", "1.png", "2.png"}
    assert trained_on(earlier.folder / "texts.parquet", today) == {"0.png"}


def test_removing_a_photograph_withdraws_its_phrases_too(tmp_path):
    files = {
        "paragraphs_v1": [{"image_id": n, "paragraph": "A a."} for n in range(4)],
        "region_descriptions": [{"id": n, "regions": [{"phrase": f"phrase {n}"}]} for n in range(5)],
        **{"train_split": [0, 1], "val_split": [2, 3], "test_split": []},
    }
    for number in (0, 2, 3):
        photograph(tmp_path / f"data/{number}.jpg", number)
    for name, content in files.items():
        (tmp_path / f"data/{name}.json").write_text(json.dumps(content))
    prepared(tmp_path, "prepare.missing_images=skip")
    learnt = Prepared(tmp_path / "outputs/prepare").texts("train", ["paragraph", "unpaired", "phrase"])
    assert [text.image_id for text in learnt] == ["0", "0", "4"]
