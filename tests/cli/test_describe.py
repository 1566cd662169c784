import csv
import json
import logging
import shutil
import time
from pathlib import Path

import openpyxl
import pytest
from describing import json_lines, paragen_here, pictures_of, png, quoting_model, started
from tiny_judge import save_judge
from tiny_vlms import save_vlm

import paragen
from paragen_core.config.evaluate import JudgeConfig
from paragen_core.config.presets import preset_params
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.errors import UserError
from paragen_core.serving import describer

NAMES = ["-1.png", "b.png", "sub/b.png"]


@pytest.fixture(scope="module")
def outputs(tmp_path_factory, tiny_backbone):
    return quoting_model(tmp_path_factory.mktemp("describe"), tiny_backbone)


@pytest.fixture
def texts(outputs, tmp_path, monkeypatch, caplog):
    """Of the images in ./photos, by name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("paragen"), "propagate", True)
    caplog.set_level(logging.INFO, "paragen")
    Path("photos/sub").mkdir(parents=True)
    for name, content in zip(NAMES, files := pictures_of(outputs, 3), strict=True):
        Path("photos", name).write_bytes(content)
    return dict(zip(NAMES, paragen.load(outputs.model).describe(files), strict=True))


@pytest.fixture
def describe(outputs, texts):
    return lambda *arguments: paragen_here("describe", *arguments, "--model", outputs.model)


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def as_data(path):
    """What `init --data` reads, by name."""
    return {
        r.image.relative_to(Path.cwd() / "photos").as_posix(): r.text
        for r in read_dataset(Path(path)).records
    }


@pytest.mark.parametrize("out", ["out.csv", "photos/out.csv", "results/out.jsonl"])
def test_a_file_of_results_is_a_data_set_and_is_continued_from_any_folder(out, describe, texts, monkeypatch):
    assert describe("photos/b.png", "photos/b.png", "--out", out) == ""
    with monkeypatch.context() as patch:
        patch.chdir("photos")
        described = json_lines(describe(".", "--out", f"../{out}", "--json"))
    assert [row["image"] for row in described] == ["-1.png", "sub/b.png"]
    assert as_data(out) == texts
    assert len(list(read_dataset(Path(out)).records)) == 3


def test_a_table_keeps_its_columns_and_its_bad_rows_are_tried_again(describe, texts, caplog):
    book = openpyxl.Workbook()
    rows = [["007", "sub/b.png", "Old.", 4.3], ["@SUM(1)", "late.png", "", 5], ["9", "", "", 1]]
    for row in [["Our products"], ["SKU", "Photo", "paragraph", "rating"], *rows]:
        book.active.append(row)
    book.save("products.xlsx")
    with pytest.raises(UserError, match="2 of 3 images"):
        describe("products.xlsx", "--out", "out.csv")
    assert "late.png is missing" in caplog.text
    assert "row 5 of Sheet: it names no image" in caplog.text
    shutil.copy("photos/b.png", "late.png")
    with pytest.raises(UserError, match="1 of 3 images"):
        describe("products.xlsx", "--out", "out.csv")
    assert list(rows_of("out.csv")[0]) == ["SKU", "Photo", "paragraph", "rating", "new_paragraph"]
    assert [list(row.values()) for row in rows_of("out.csv")] == [
        ["007", "sub/b.png", "Old.", "4.3", texts["sub/b.png"]],
        ["'@SUM(1)", "late.png", "", "5", texts["b.png"]],
    ]


def test_json_lines_keep_their_values_as_they_are(describe, texts):
    row = {"sku": 7, "front": "photos/b.png", "tags": ["=a", None]}
    Path("in.jsonl").write_text(json.dumps(row))
    with pytest.raises(UserError, match="--image-column"):
        describe("in.jsonl")
    describe("in.jsonl", "--image-column", "front", "--out", "out.jsonl")
    assert json_lines(Path("out.jsonl").read_text()) == [row | {"paragraph": texts["b.png"]}]


def test_a_model_that_reads_ratings_takes_each_rows_own(describe, outputs, monkeypatch):
    writer = type(paragen.load(outputs.model)._writer)
    monkeypatch.setattr(writer, "reads_stars", True)
    monkeypatch.setattr(writer, "write", lambda _, subjects: (str(one.stars) for one in subjects))
    Path("in.csv").write_text("image,stars\nb.png,1\nb.png,\nb.png,5\n")
    shutil.copy("photos/b.png", "b.png")
    for options, expected in ([], ["1", "None", "5"]), (["--stars", 2], ["2"] * 3):
        describe("in.csv", "--out", "out.csv", "--overwrite", *options)
        assert [row["paragraph"] for row in rows_of("out.csv")] == expected


def test_sidecars_replace_a_text_only_when_asked(describe, texts):
    Path("photos/b.txt").write_text("Mine.")
    describe("photos", "--sidecars")
    assert as_data("photos") == texts | {"b.png": "Mine."}
    describe("photos", "--sidecars", "--overwrite")
    assert as_data("photos") == texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photos", "--out", "out.txt"], "must end in"),
        (["photos", "--overwrite"], "Add --out"),
        (["photos", "--sidecars", "--samples", 2], "one paragraph"),
        (["photos", "--sidecars"], "b.jpg and b.png"),
        (["in.csv", "--out", "./in.csv", "--overwrite"], "the table that is read"),
        (["photos", "--out", "in.csv", "--overwrite", "--stars", 2], "without ratings"),
    ],
)
def test_a_refusal_changes_no_file(arguments, message, describe):
    Path("in.csv").write_text("image\nphotos/b.png\n")
    shutil.copy("photos/b.png", "photos/b.jpg")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(UserError, match=message):
        describe(*arguments)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_the_judge_marks_doubtful_sentences_in_every_form(describe, texts):
    save_judge(Path(JudgeConfig().detector))
    (found,) = json_lines(describe("photos/b.png", "--judge", "--json", "--out", "out.csv"))
    (sentences,) = found["sentences"]
    assert " ".join(one["sentence"] for one in sentences) == texts["b.png"]
    marked = [
        f"{one['sentence']} [doubtful: {', '.join(one['doubted'])}]" for one in sentences if one["doubtful"]
    ]
    assert marked
    assert rows_of("out.csv")[0]["doubtful"] == " ".join(marked)
    assert marked[0] in describe("photos/b.png", "--judge")


def test_texts_are_drafted_with_no_project_and_corrected_and_become_a_project(
    texts, monkeypatch, caplog, tmp_path
):
    model, (name,) = save_vlm(tmp_path / "downloaded"), preset_params("zero-shot").networks
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: model)
    paragen_here("describe", "photos", "--sidecars")
    assert f"Downloading {name}" in caplog.text
    assert f"Model: zero-shot ({name}" in caplog.text
    drafts = as_data("photos")
    assert len(drafts) == 3
    assert all(drafts.values())
    Path("photos/b.txt").write_text("A star, corrected.")
    paragen_here("init", "project", "--data", "photos")
    copied = {record.image_id: record.text for record in read_dataset(Path("project/data/source")).records}
    assert copied == drafts | {"b.png": "A star, corrected."}


@pytest.mark.parametrize(("free", "sizes"), [(2**40, [64, 6]), (0, [8] * 8 + [6])])
def test_batches_are_as_large_as_memory_allows(free, sizes, outputs, monkeypatch):
    model, seen = paragen.load(outputs.model), []

    def counted(_, subjects):
        seen.append(len(subjects := list(subjects)))
        return iter([f"{subject.seed}" for subject in subjects])

    monkeypatch.setattr(describer, "_free_bytes", lambda _: free)
    monkeypatch.setattr(type(model._writer), "write", counted)
    assert len(set(model.describe([png((n, 0, 0)) for n in range(70)]))) == 70
    assert seen == sizes


@pytest.mark.slow
def test_ten_thousand_images_are_killed_half_way_and_finished(outputs, tmp_path):
    kinds, out = pictures_of(outputs, 7), tmp_path / "out.csv"
    texts = paragen.load(outputs.model).describe(kinds)
    for number in range(10_000):
        (tmp_path / f"{number:04}.png").write_bytes(kinds[number % 7])
    arguments = "describe", tmp_path, "--out", out, "--model", outputs.model
    with started(*arguments) as first:
        while first.poll() is None and not (out.exists() and b"5000.png" in out.read_bytes()):
            time.sleep(0.2)
        first.kill()
    assert 5_000 < (done := len(rows_of(out))) < 10_000
    with started(*arguments) as second:
        said = second.communicate()[1]
    assert second.returncode == 0, said
    assert f"Described {10_000 - done:,} images" in said
    assert rows_of(out) == [{"image": f"{n:04}.png", "paragraph": texts[n % 7]} for n in range(10_000)]
