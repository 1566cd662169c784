import csv

import pytest

from paragen_core.errors import UserError
from paragen_core.serving.listing import Entry, Listing
from paragen_core.serving.out_file import out_file

ROWS = [
    {"sku": "007", "image": "a.png"},
    {"sku": "=1+1", "image": "a.png"},
    {"sku": "红, 3\u2028", "image": "\udcff.png"},
]


def fill(path, rows=ROWS, overwrite=False):
    listing = Listing([Entry(path, cells) for cells in rows], ["sku", "image"], "image")
    with out_file(path, listing, ["paragraph"], overwrite) as file:
        lacking = file.lacking()
        for entry in listing.entries:
            if entry in lacking:
                file.add(entry, {"paragraph": "一只猫。 A cat, asleep."})
    return [entry.cells["sku"] for entry in listing.entries if entry in lacking]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_cut_at_any_byte_is_finished_with_no_row_lost_or_repeated(name, tmp_path):
    fill(path := tmp_path / name)
    whole = path.read_bytes()
    for size in range(whole.index(b"\n") if name == "out.csv" else 0, len(whole) + 1):
        path.write_bytes(whole[:size])
        fill(path)
        assert path.read_bytes().splitlines() == whole.splitlines(), size


def test_a_file_that_was_corrected_and_saved_elsewhere_keeps_its_corrections(tmp_path):
    saved = "checked,image,paragraph,sku\nyes,a.png,Mine.,7"
    (path := tmp_path / "out.csv").write_text(saved)
    assert fill(path, ROWS[:2]) == ["=1+1"]
    assert path.read_text("utf-8").startswith(saved)
    rows = list(csv.reader(path.read_text("utf-8").splitlines()))
    assert rows[2:] == [["", "a.png", "一只猫。 A cat, asleep.", "'=1+1"]]


def test_a_row_that_is_inserted_for_a_known_image_is_the_one_described(tmp_path):
    fill(tmp_path / "out.csv", ROWS[1:])
    assert fill(tmp_path / "out.csv") == ["007"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.csv", b"name,price\nhat,3\n"),
        ("out.csv", b"sku,image,paragraph\n1,a.png,Gr\xfcn.\n"),
        ("out.csv", b'sku,image,paragraph\n1,a.png,"Open.\n2,b.png,Shut.\n'),
        ("out.jsonl", b'{"name": "hat"}\n'),
        ("out.jsonl", b"my notes"),
    ],
)
def test_another_file_is_replaced_only_when_asked(name, content, tmp_path):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=r"--overwrite|as UTF-8"):
        fill(path)
    fill(path, [], overwrite=True)
    assert path.read_bytes() == content
    fill(path, overwrite=True)
    assert not fill(path)


def test_two_runs_cannot_write_one_file(tmp_path):
    path = tmp_path / "out.csv"
    with out_file(path, Listing([], [], "image"), [], False), pytest.raises(UserError, match="Another"):
        fill(path)
    assert not path.exists()
