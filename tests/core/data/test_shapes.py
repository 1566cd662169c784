"""Files as other tools write them are read as they are."""

import io
import json
import tarfile
import unicodedata

import openpyxl
import pandas as pd
import pytest
from PIL import Image
from samples import params

from paragen_core.data.images import open_image
from paragen_core.data.prepared import Prepared
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import Columns
from paragen_core.errors import UserError
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def read(folder, *columns):
    dataset = read_dataset(folder, Columns(*columns))
    rows = [(r.image.relative_to(folder).as_posix(), r.text, r.split) for r in dataset.records]
    return sorted(rows), dict(dataset.left_out.counts)


def coco(name, *annotations):
    return {
        "images": [{"id": 1, "file_name": name}],
        "annotations": [{"image_id": 1, **a} for a in annotations],
    }


def turns(*texts):
    return [{"from": ("human", "gpt")[n % 2], "value": text} for n, text in enumerate(texts)]


IMAGES = {"i/a.jpg": "", "i/b.jpg": ""}
UNSPLIT = [("i/a.jpg", "A", None), ("i/b.jpg", "B", None)]
SPLIT = [("i/a.jpg", "A", "train"), ("i/b.jpg", "B", "val")]
SHAPES = {
    "a table for each split": ({"train.csv": "image,text\na.jpg,A", "valid.csv": "image,text\nb,B"}, SPLIT),
    "such tables in a folder": (
        {"t/my_train.csv": "image,text\ni/a.jpg,A", "t/my_dev.csv": "image,text\ni/b.jpg,B"},
        SPLIT,
    ),
    "no header, and lists of splits": (
        {"x.token.txt": "a.jpg#0\tA\nb.jpg#0\tB", "x.trainImages.txt": "a.jpg", "x.devImages.txt": "b.jpg"},
        SPLIT,
    ),
    "a table named .txt": ({"captions.txt": "image,caption\na.jpg,A\nb.jpg,B", "README.txt": "Hi"}, UNSPLIT),
    "longer names of splits": ({"t.csv": "image,text,split\na,A,train\nb,B,qual_dev"}, SPLIT),
    "rows under splits": (
        {"t.json": {"train": [{"image": "a", "text": "A"}], "val": [{"image": "b", "text": "B"}]}},
        SPLIT,
    ),
    "rows under a key": (
        {"t.json": {"v": 1, "data": [{"image": "a", "text": "A"}, {"image": "b", "text": "B"}]}},
        UNSPLIT,
    ),
    "rows by image": ({"t.json": {"a.jpg": {"caption": "A"}, "b.jpg": "B"}}, UNSPLIT),
    "lists in cells": ({"t.csv": 'image,text\na.jpg,"[""A""]"\nb.jpg,[\'B\']'}, UNSPLIT),
    "NaN for nothing": (
        {"t.jsonl": '{"image": "a", "text": "A", "stars": NaN}\n{"image": "b", "text": "B", "split": NaN}'},
        UNSPLIT,
    ),
    "caption files": ({"i/a.caption": "A", "i/b.caption": "B"}, UNSPLIT),
    "JSON beside images": ({"i/a.json": {"caption": "A"}, "i/b.json": {"caption": "B"}}, UNSPLIT),
    "names in another case": ({"t.csv": "image,text\nI/A.JPG,A\nB.jpg,B"}, UNSPLIT),
    "uploads and addresses": (
        {"t.csv": "image,text\n/data/upload/3/a.jpg,A\nhttps://shop.example/x/b.jpg?v=1,B"},
        UNSPLIT,
    ),
    "conversations": (
        {
            "t.json": [
                {"image": "i/a.jpg", "conversations": turns("<image> What?", "A")},
                {
                    "images": ["i/b.jpg"],
                    "messages": [
                        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What?"}]},
                        {"role": "assistant", "content": [{"type": "text", "text": "B"}]},
                    ],
                },
            ]
        },
        UNSPLIT,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_read_whole(shape, tmp_path):
    files, expected = SHAPES[shape]
    assert read(write(tmp_path, IMAGES | files)) == (expected, {})


def test_what_is_not_used_is_counted(tmp_path):
    flagged = {"caption": "Bad", "is_rejected": True}, {"caption": "Too dark", "is_precanned": True}
    files = {
        "annotations/train.json": coco("a.jpg", {"caption": "A"}, *flagged),
        "annotations/val.json": coco("a.jpg", {"caption": "B"}),
        "annotations/test.json": coco("a.jpg"),
        **{"train/a.jpg": "", "val/a.jpg": ""},
    }
    assert read(write(tmp_path / "coco", files)) == (
        [("train/a.jpg", "A", "train"), ("val/a.jpg", "B", "val")],
        {"captions marked as rejected or canned": 2, "files that are no table of images and texts": 1},
    )
    chats = [{"image": "a", "conversations": turns("?", "A", "?", "No")}, {"conversations": turns("?", "B")}]
    assert read(write(tmp_path / "chat", IMAGES | {"t.json": chats})) == (
        UNSPLIT[:1],
        {"answers after a conversation's first": 1, "conversations without one image and an answer": 1},
    )


def test_captions_are_taken_before_tags_and_lines_without_stops_are_sentences(tmp_path):
    texts = {"i/a.caption": "a dog\na ball\n", "i/b.caption": "A long\nline.", "i/c.caption": "Lost"}
    write(tmp_path, IMAGES | texts | {"i/a.txt": "day, outdoors"})
    rows, left_out = read(tmp_path)
    assert [row[1] for row in rows] == ["a dog. a ball.", "A long\nline."]
    assert left_out == {
        ".txt files, for the .caption files (choose with --text-column txt)": 1,
        "text files without an image": 1,
    }
    assert read(tmp_path, None, "txt")[0] == [("i/a.jpg", "day, outdoors", None)]


def test_an_images_own_name_gives_a_split_only_where_all_do(tmp_path):
    write(tmp_path, {"t.csv": "image,text\ntrain_1.jpg,A\ntest_1.jpg,B"})
    assert [row[2] for row in read(tmp_path)[0]] == ["test", "train"]
    write(tmp_path, {"t.csv": "image,text\ntrain_station.jpg,A\ntest-tube.jpg,B\ncontest/dog.jpg,C"})
    assert {row[2] for row in read(tmp_path)[0]} == {None}


def test_a_missing_training_image_is_not_taken_for_its_held_out_namesake(tmp_path):
    write(
        tmp_path,
        {f"{split}/t.csv": "image,text\n1.jpg,A" for split in ("train", "test")} | {"test/1.jpg": ""},
    )
    assert [row[0] for row in read(tmp_path)[0]] == ["test/1.jpg", "train/1.jpg"]


def test_lists_of_splits_tell_namesakes_by_their_folders(tmp_path):
    write(
        tmp_path, {"t.csv": "image,text\na/1.jpg,A\nb/1.jpg,B", "train.txt": "a/1.jpg", "val.txt": "b/1.jpg"}
    )
    assert [row[2] for row in read(tmp_path)[0]] == ["train", "val"]


def test_a_faulty_table_is_not_passed_over_for_another(tmp_path):
    write(tmp_path, {"t.csv": "image,text\na.jpg,A, B", "old/t.csv": "image,text\na.jpg,Old"})
    with pytest.raises(UserError, match="line 2 has more cells"):
        read(tmp_path)


def test_an_accent_may_be_stored_either_way(tmp_path):
    stored = unicodedata.normalize("NFD", "Zoë.jpg")
    assert read(write(tmp_path, {stored: "", "t.csv": "image,text\nZoë.jpg,A"}))[0] == [(stored, "A", None)]


def test_columns_are_listed_and_can_be_named_also_within_objects(tmp_path):
    rows = [{"data": {"pic": "a.jpg"}, "notes": [{"said": ["A"]}]}]
    write(tmp_path, IMAGES | {"t.json": rows})
    with pytest.raises(UserError, match=r"has: data\.pic, notes\.said\. .* --image-column and --text-column"):
        read(tmp_path)
    assert read(tmp_path, "data.pic", "notes.said")[0] == UNSPLIT[:1]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (
            "<p>A tray</p><ul><li>Salt &amp; p<b>epper</b></li></ul><style>p{}</style>",
            "A tray. Salt & pepper.",
        ),
        ("Fish &amp; chips", "Fish & chips"),
        ("3 < 5 and R&D <new>", "3 < 5 and R&D <new>"),
    ],
)
def test_html_is_read_as_a_browser_shows_it(cell, shown, tmp_path):
    assert read(write(tmp_path, {"t.json": [{"image": "a", "text": cell}]}))[0][0][1] == shown


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.tsv", 'image\ttext\na.jpg\t"Open\nb.jpg\tB\nc.jpg\t27"\n', "line 2 opens a quote"),
        ("t.csv", "image|n|text\na.jpg|0|A\nb.jpg|1 B\n", "line 3 has 2 of the header's 3 cells"),
        ("t.json", "[" * 100_000, "beyond the limit of 100"),
        ("t.json", '[{"image": "a", "text": "\\"\\\\"}, ' + "[" * 100_000, "beyond the limit of 100"),
        ("t.json", '[{"text": "' + "a" * 10_200_000, "string over the limit"),
        ("t.jsonl", '{"text": [' + "1," * 5_100_000, "line 1: over the limit"),
        ("t.xlsx", "image,text", "not a whole .xlsx"),
        ("t.tar", "image,text", "damaged or cut short"),
    ],
    ids=range(8),
)
def test_a_faulty_file_is_refused_with_the_cause(name, content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read(write(tmp_path, {name: content}))


def test_brackets_within_texts_are_no_nesting(tmp_path):
    rows = [{"image": "a", "text": '\\"[{' * 7 + "\\" * (number % 3)} for number in range(9000)]
    assert len(read(write(tmp_path, {"t.json": rows}))[0]) == 9000


def test_a_workbooks_sheets_may_be_its_splits(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for title, rows in {"Train": [["a.jpg", "A"]], "Validation": [[], ["b.jpg", "B"]]}.items():
        sheet = book.create_sheet(title)
        for row in (["Our photos"], ["File name", "Caption"], *rows):
            sheet.append(row)
    book.save(write(tmp_path, IMAGES) / "t.xlsx")
    assert read(tmp_path) == (SPLIT, {})


def picture(shade):
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def save_parquet(path, shades):
    rows = [{"image": {"bytes": picture(shade), "path": None}, "text": f"Red {shade}"} for shade in shades]
    pd.DataFrame(rows).to_parquet(path.with_suffix(".parquet"))


def save_tar(path, shades):
    with tarfile.open(path.with_suffix(".tar"), "w") as archive:
        for number, shade in enumerate(shades):
            for ending, content in ("png", picture(shade)), ("txt", f"Red {shade}".encode()):
                member = tarfile.TarInfo(f"../{number}.{ending}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


@pytest.mark.parametrize("save", [save_parquet, save_tar])
def test_pictures_inside_shards_stay_with_their_texts(save, tmp_path):
    (tmp_path / "data/shards").mkdir(parents=True)
    for name, shades in {"train-0": [0, 50], "train-1": [100], "validation-0": [150, 200]}.items():
        save(tmp_path / "data/shards" / name, shades)
    prepare(params("prepare.source={kind: files, path: data}").prepare, Outputs(tmp_path))
    data = Prepared(tmp_path / "outputs/prepare")
    for split, shades in ("train", [0, 50, 100]), ("val", [150, 200]):
        found = {t.text: open_image(tmp_path / data.pictures[t.image_id].path) for t in data.texts(split)}
        assert {text: image.getpixel((0, 0))[0] for text, image in found.items()} == {
            f"Red {shade}": shade for shade in shades
        }
