import gzip
import json
import zipfile
from collections import Counter

import pytest
from samples import REAL_DATA, needs_real_data

from paragen_core.data.readers.amazon import picture_addresses
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.errors import UserError


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


def read(path, folder=None):
    return [
        (r.image.relative_to(folder or path).as_posix(), r.text, r.split, r.stars)
        for r in read_dataset(path).records
    ]


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


STANFORD = {
    "paragraphs_v1.json": [
        {"image_id": i, "paragraph": t} for i, t in [(1, "A"), (1, "B"), (2, "C"), (3, "D"), (3, "E")]
    ],
    "train_split.json": [1],
    "val_split.json": [2],
    "test_split.json": [3],
    "VG_100K/1.jpg": "",
    "VG_100K_2/3.jpg": "",
}
STANFORD_ROWS = [
    ("VG_100K/1.jpg", "A", "train", None),
    ("VG_100K/1.jpg", "B", "train", None),
    ("2.jpg", "C", "val", None),
    ("VG_100K_2/3.jpg", "D", "test", None),
]


def coco(*ids):
    return {
        "info": {"year": 2017},
        "images": [{"id": i, "file_name": f"{i:03}.jpg"} for i in ids],
        "annotations": [{"image_id": i, "caption": f"caption {i}"} for i in ids],
    }


def test_stanford_keeps_the_first_reference_and_reads_from_its_archive(tmp_path):
    assert read(write(tmp_path, STANFORD)) == STANFORD_ROWS
    with zipfile.ZipFile(tmp_path / "paragraphs_v1.json.zip", "w") as archive:
        archive.write(tmp_path / "paragraphs_v1.json", "../paragraphs_v1.json")
    (tmp_path / "paragraphs_v1.json").unlink()
    assert read(tmp_path) == STANFORD_ROWS


def test_the_csv_copy_of_stanford_reads_like_the_original(tmp_path):
    rows = [
        "1,A,True,False,u,False",
        "1,B,True,False,u,False",
        "2.jpg,C,False,False,u,True",
        "3,D,False,True,u,False",
        "3,E,False,True,u,False",
    ]
    write(
        tmp_path,
        {
            "s.csv": "\n".join(["Image_name,Paragraph,train,test,url,val", *rows]),
            "VG_100K/1.jpg": "",
            "VG_100K_2/3.jpg": "",
        },
    )
    assert read(tmp_path) == STANFORD_ROWS
    assert read_dataset(tmp_path).official_splits


def test_no_phrase_or_caption_of_a_held_out_image_gets_in(tmp_path):
    region = {"x": -10, "y": 50, "width": 60, "height": 500}
    regions = [{"id": i, "regions": [{"phrase": f"phrase {i}", **region}]} for i in (1, 2, 3, 4)]
    write(
        tmp_path,
        STANFORD | {"region_descriptions.json": regions, "captions_train2014.json": coco(11, 13, 15)},
    )
    with pytest.raises(UserError, match="test images would leak"):
        read_dataset(tmp_path)
    coco_ids = {1: 11, 2: None, 3: 13, 4: 13}
    write(
        tmp_path,
        {
            "image_data.json": [
                {"image_id": i, "coco_id": c, "width": 100, "height": 100} for i, c in coco_ids.items()
            ]
        },
    )
    extra = list(read_dataset(tmp_path).extra)
    # Image 4 is test image 3 under another id.
    assert [record.text for record in extra] == ["phrase 1", "caption 11", "caption 15"]
    assert extra[0].box == (0, 0.5, 0.5, 1)


def test_coco_takes_splits_from_the_names_of_several_files(tmp_path):
    files = {"annotations/captions_train2017.json": coco(1), "annotations/captions_val2017.json": coco(2)}
    write(tmp_path, files | {"train2017/001.jpg": "", "val2017/002.jpg": ""})
    assert read(tmp_path) == [
        ("train2017/001.jpg", "caption 1", "train", None),
        ("val2017/002.jpg", "caption 2", "val", None),
    ]
    assert read(tmp_path / "annotations/captions_val2017.json", tmp_path) == [
        ("val2017/002.jpg", "caption 2", None, None)
    ]


def test_karpathy_restval_is_training(tmp_path):
    images = [
        {
            "filename": "a.jpg",
            "filepath": "val2014",
            "split": "restval",
            "sentences": [{"raw": "A"}, {"raw": "B"}],
        },
        {"filename": "b.jpg", "split": "test", "sentences": [{"raw": "C"}]},
    ]
    expected = [
        ("val2014/a.jpg", "A", "train", None),
        ("val2014/a.jpg", "B", "train", None),
        ("b.jpg", "C", "test", None),
    ]
    assert read(write(tmp_path, {"dataset.json": "\ufeff" + json.dumps({"images": images})})) == expected


def test_text_files_beside_images(tmp_path):
    write(
        tmp_path,
        {
            "a.JPG": "",
            "a.txt": "\ufeffA\n",
            "validation/b.png": "",
            "validation/b.txt": "B",
            "c.png": "",
            "._a.JPG": "",
        },
    )
    assert read(tmp_path) == [("a.JPG", "A", None, None), ("validation/b.png", "B", "val", None)]
    assert read_dataset(tmp_path).left_out.counts == {"images without a text file": 1}


def test_hugging_face_folders(tmp_path):
    write(
        tmp_path,
        {
            "train/metadata.jsonl": json_lines({"file_name": "a.jpg", "text": "A"}),
            "test/metadata.csv": "file_name,caption\na.jpg,B",
        },
    )
    assert read(tmp_path) == [("test/a.jpg", "B", "test", None), ("train/a.jpg", "A", "train", None)]
    assert len({record.image_id for record in read_dataset(tmp_path).records}) == 2


OLD_REVIEWS = json_lines(
    {"asin": "007", "reviewText": "Good", "overall": 5.0},
    {"asin": "007", "reviewText": "Unrated"},
    {"asin": "007", "overall": 2.0},
    {"asin": "B", "reviewText": "No picture", "overall": 1.0},
)
AMAZON = {
    2014: (
        OLD_REVIEWS,
        "{'asin': '007', 'imUrl': 'http://x/main.jpg', 'title': \"it's\"}\n"
        "{'asin': 'B', 'imUrl': 'http://x/no-img-sm._CB1_.gif'}\n{'asin': 'C'}\n",
    ),
    2018: (
        OLD_REVIEWS,
        json_lines(
            {"asin": "007", "imageURL": ["http://x/small.jpg"], "imageURLHighRes": ["http://x/main.jpg"]},
            {"asin": "B", "imageURL": []},
        ),
    ),
    2023: (
        OLD_REVIEWS.replace('"asin"', '"asin": "Z", "parent_asin"')
        .replace("reviewText", "text")
        .replace("overall", "rating"),
        json_lines(
            {
                "parent_asin": "007",
                "images": [
                    {"large": "http://x/side.jpg", "variant": "PT01"},
                    {"large": "http://x/main.jpg", "variant": "MAIN"},
                ],
            }
        ),
    ),
}


@pytest.mark.parametrize("year", AMAZON)
def test_amazon_reviews_are_joined_to_their_products(year, tmp_path):
    reviews, meta = AMAZON[year]
    write(tmp_path, {"reviews_Pens_5.json.gz": reviews, "meta_Pens.json.gz": meta, "images/007.jpg": ""})
    assert read(tmp_path) == [("images/007.jpg", "Good", None, 5), ("images/007.jpg", "Unrated", None, None)]
    assert picture_addresses(tmp_path / "meta_Pens.json.gz") == {"007": "http://x/main.jpg"}
    dataset = read_dataset(tmp_path)
    list(dataset.records)
    assert dataset.left_out.counts == {"reviews without text": 1, "reviews of products without a picture": 1}


def test_a_file_that_is_cut_short_is_named(tmp_path):
    path = write(tmp_path, {"reviews.json.gz": OLD_REVIEWS * 50}) / "reviews.json.gz"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UserError, match="damaged or cut short"):
        read(tmp_path)


@needs_real_data
def test_the_real_samples_are_read():
    splits = Counter(record.split for record in read_dataset(REAL_DATA / "stanford").records)
    assert (splits["val"], splits["test"]) == (2487, 2489)
    assert len(list(read_dataset(REAL_DATA / "ice-cream").records)) == 21_316
    for name, found in [
        ("coco-captions.json", "COCO"),
        ("visual-genome-regions.json", "Visual"),
        ("amazon-2018-reviews.json.gz", "Amazon"),
    ]:
        dataset = read_dataset(REAL_DATA / "formats" / name)
        assert dataset.format.startswith(found)
        assert list(dataset.records)
    assert picture_addresses(REAL_DATA / "formats/amazon-2014-meta.json.gz") == {}
    assert picture_addresses(REAL_DATA / "formats/amazon-2018-meta.json.gz")


def test_own_coco_files_may_reuse_ids_and_may_not_share_pictures(tmp_path):
    dataset = read_dataset(
        write(tmp_path, {"captions_train.json": coco(1), "captions_validation.json": coco(1)})
    )
    assert [(r.image_id, r.split) for r in dataset.records] == [
        ("captions_train/1", "train"),
        ("captions_validation/1", "val"),
    ]
    assert not dataset.official_splits


@pytest.mark.parametrize("name", ["photo_meta.json", "captions_mine.json", "paragraphs.json"])
def test_a_table_is_a_table_whatever_its_name(name, tmp_path):
    write(tmp_path, {name: [{"image_id": 1, "image": "a.jpg", "paragraph": "A"}]})
    assert read(tmp_path) == [("a.jpg", "A", None, None)]


def test_a_metadata_file_alone_keeps_its_folders_splits(tmp_path):
    write(tmp_path, {"metadata.csv": "file_name,text\ntest/a.jpg,A\n../b.jpg,B"})
    assert [record.split for record in read_dataset(tmp_path / "metadata.csv").records] == ["test", None]


def test_a_project_inside_its_source_is_not_read_as_data(tmp_path):
    write(
        tmp_path,
        {
            "a.jpg": "",
            "a.txt": "A",
            "p/paragen.yaml": "",
            "p/data/source/a.jpg": "",
            "p/data/source/a.txt": "Old",
        },
    )
    assert read(tmp_path) == [("a.jpg", "A", None, None)]
