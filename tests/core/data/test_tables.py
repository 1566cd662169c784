import csv
import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import MAX_TEXT_CHARACTERS
from paragen_core.errors import UserError

EXPECTED = [
    ("img/a.jpg", 'A café, "nice".\nTwo; lines.', "train", 5),
    ("img/b.jpg", "None", "val", None),
    ("img/c.jpg", "007", None, 1),
]
CLEAN = 'image,text,split,stars\nimg/a.jpg,"A café, ""nice"".\nTwo; lines.",train,5\n'
CLEAN += "img/b.jpg,None,val,\nimg/c.jpg,007,,1\n"
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "other names": CLEAN.replace("image,text,split,stars", "File Name, Caption ,SPLIT,Rating").replace(
        ",val,", ",Validation,"
    ),
    "empty rows": CLEAN.replace("img/b", "\n,,,\nimg/b") + "\n\n",
    "title rows": "My photos\n\n" + CLEAN,
    "Windows paths": CLEAN.replace("img/", ".\\img\\"),
    "semicolons": 'image;text;split;stars\r\nimg/a.jpg;"A café, ""nice"".\nTwo; lines.";train;5,0\r\n'
    "img/b.jpg;None;val\r\nimg/c.jpg;007;;1,0",
    "an index column": ",image,text,split,stars\n" + CLEAN.partition("\n")[2].replace("img/", "0,img/"),
}


def read(path):
    return [(r.image_id, r.text, r.split, r.stars) for r in read_dataset(path).records]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(form, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[form].encode())
    assert read(tmp_path / "t.csv") == read(tmp_path) == EXPECTED


def test_every_kind_of_table_file_reads_alike(tmp_path):
    frame = pd.DataFrame(EXPECTED, columns=["image", "text", "split", "stars"])
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frame.to_json(tmp_path / "t.json", orient="records")
    frame.to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert [read(path) for path in tmp_path.iterdir()] == [EXPECTED] * 5
    with pytest.raises(UserError, match="holds several data sets"):
        read(tmp_path)


def test_a_bare_quote_in_a_tab_separated_file_is_text(tmp_path):
    (tmp_path / "t.tsv").write_text('image\ttext\na.jpg\t"Stop" it says\nb.jpg\tA 5" nail\n')
    assert [row[1] for row in read(tmp_path / "t.tsv")] == ['"Stop" it says', 'A 5" nail']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"image,text\na.jpg,A dog, and a cat\n", "line 2 has more cells"),
        (b'image,text\na.jpg,"A dog\nb.jpg,A cat\n', "line 2 has an unmatched quote"),
        ("image,text\na.jpg,café\n".encode("cp1252"), "is not UTF-8"),
        (b"picture,words\na.jpg,A dog\n", "needs a header"),
        (b"image,caption,description\na.jpg,A,B\n", "the text could be in caption or description"),
        (b"image,text,stars\n\na.jpg,A,4.5\n", "line 3: the rating is '4.5'"),
        (b"image,text,split\na.jpg,A,holdout\n", "the split is 'holdout'"),
        (b"image,text,notes\nb.jpg,B,\na.jpg,A dog, and a cat,\n", "line 3 has more cells"),
        (b"image,text,train,test\na.jpg,A,0,0\n", "exactly one must be true"),
        (b"image,text\n,A dog\n", "line 2 names no image"),
        (b"image,text\na.jpg," + b"a" * (MAX_TEXT_CHARACTERS + 1), "the limit is 100,000"),
        (b"image,text\n" + b"a" * 10_000_001, "line 2: over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "t.csv")


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_text_comes_back_with_its_own_image(tmp_path_factory, texts, delimiter):
    folder, rows = tmp_path_factory.mktemp("table"), [(f"{i}.jpg", text) for i, text in enumerate(texts)]
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("image", "text"), *rows])
    lines = [json.dumps({"image": image, "text": text}, ensure_ascii=False) for image, text in rows]
    (folder / "t.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert [row[:2] for row in read(folder / "t.jsonl")] == rows
    assert [(row[0], row[1].lstrip(" ")) for row in read(folder / "t.csv")] == [
        (i, t.lstrip(" ")) for i, t in rows
    ]


@given(
    st.binary(max_size=60) | st.text('{}[]",:imagetx\n1', max_size=40).map(str.encode),
    st.sampled_from(["csv", "json", "jsonl", "json.gz", "parquet"]),
)
def test_rubbish_is_refused_as_a_users_mistake(tmp_path_factory, content, suffix):
    path = tmp_path_factory.mktemp("rubbish") / f"t.{suffix}"
    path.write_bytes(content + b"\x01")
    with pytest.raises(UserError, match=r"t\."):
        read(path)


def test_an_image_is_found_below_the_table_unless_that_is_ambiguous(tmp_path):
    for name in ("photos/a.jpg", "photos/b.jpg", "other/b.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    table = tmp_path / "t.csv"
    table.write_text("image,text\na.jpg,A\nC:\\Users\\me\\photos\\b.jpg,B\nelsewhere/a.jpg,C\n")
    found = [record.image.relative_to(tmp_path).as_posix() for record in read_dataset(table).records]
    assert found == ["photos/a.jpg", "photos/b.jpg", "elsewhere/a.jpg"]
    table.write_text("image,text\nb.jpg,B\n")
    with pytest.raises(UserError, match="could be any of"):
        read(table)


@pytest.mark.parametrize(
    "columns", [("train,valid", "1,0", "0,1"), ("is_valid", "False", "True"), ("Set", "train", "dev")]
)
def test_splits_are_found_under_their_usual_names(columns, tmp_path):
    (tmp_path / "t.csv").write_text("image,text,{}\na.jpg,A,{}\nb.jpg,B,{}".format(*columns))
    assert [row[2] for row in read(tmp_path)] == ["train", "val"]
