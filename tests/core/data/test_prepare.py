import shutil

import numpy as np
import pytest
from samples import params, write_table

from paragen.tasks.project.creation import create_project
from paragen.tasks.project.data_import import import_data
from paragen.tasks.project.folder import Project
from paragen_core.data.prepared import Prepared
from paragen_core.data.readers.recognition import read_dataset
from paragen_core.data.records import SPLITS
from paragen_core.errors import UserError
from paragen_core.stages.extract import extract
from paragen_core.stages.outputs import Outputs
from paragen_core.stages.prepare import prepare
from paragen_core.text.vocabulary import Vocabulary


def prepared(root, *assignments):
    shutil.rmtree(root / "outputs", ignore_errors=True)
    prepare(params("prepare.source={kind: files, path: data}", *assignments).prepare, Outputs(root))
    return Prepared(root / "outputs/prepare")


def splits(data):
    return {text.image_id: split for split in SPLITS for text in data.texts(split)}


def with_splits(root, *extra_rows):
    table = write_table(root / "data", 6)
    rows = [
        f"pictures/{i}.png,{'seen seen' if i < 3 else 'secret secret'},{'train' if i < 3 else 'val'}"
        for i in range(5)
    ]
    table.write_text("\n".join(["image,text,split", *rows, *extra_rows]))


def test_new_data_moves_no_image_and_copies_stay_together(tmp_path):
    write_table(tmp_path / "data", 40)
    before = splits(prepared(tmp_path))
    table = write_table(tmp_path / "data", 60)
    with table.open("a") as file:
        for number in range(20):
            shutil.copy(tmp_path / f"data/pictures/{number}.png", tmp_path / f"data/copy{number}.png")
            file.write(f"copy{number}.png,Another text.\n")
    after = splits(prepared(tmp_path))
    assert before.items() <= after.items()
    assert set(before.values()) == set(SPLITS)
    assert all(after[f"copy{number}.png"] == after[f"pictures/{number}.png"] for number in range(20))


def test_the_vocabulary_comes_from_training_text_alone(tmp_path):
    with_splits(tmp_path)
    assert Vocabulary.load(prepared(tmp_path).folder).tokens[4:] == ["seen"]


def test_missing_images_are_named_or_else_skipped_and_counted(tmp_path):
    with_splits(tmp_path, "gone.png,Lone text,train", "lost.png,Held out,val", "pictures/5.png,...,train")
    with pytest.raises(UserError, match=r"2 of 7 images are unusable: data/gone\.png is missing"):
        prepared(tmp_path)
    data = prepared(tmp_path, "prepare.missing_images=skip")
    left_out = Outputs(tmp_path).manifest("prepare").summary["left_out"]
    assert left_out == {"texts without a word": 1, "texts whose image is missing or unreadable": 2}
    assert data.texts("train", ["unpaired"]) == []
    data = prepared(tmp_path, "prepare.missing_images=unpaired")
    assert [text.text for text in data.texts("train", ["unpaired"])] == ["Lone text"]
    summary = Outputs(tmp_path).manifest("prepare").summary
    assert summary["left_out_examples"]["texts whose image is missing or unreadable"] == ["lost.png"]


def test_precomputed_features_need_no_images(tmp_path):
    with_splits(tmp_path)
    shutil.rmtree(tmp_path / "data/pictures")
    (tmp_path / "features").mkdir()
    for number in range(5):
        np.savez(tmp_path / f"features/{number}.npz", feat=np.ones((number + 1, 9)))
    assert len(prepared(tmp_path, "prepare.missing_images=keep").items("val")) == 2
    extract(params("extract.precomputed=features").extract, Outputs(tmp_path), tmp_path / "cache")
    assert Outputs(tmp_path).manifest("extract").summary["extractor"] is None


def test_outputs_hold_no_path_of_the_machine(tmp_path):
    ids = set()
    for name in ("here", "there"):
        write_table(tmp_path / name / "data", 30)
        prepared(tmp_path / name)
        ids.add(Outputs(tmp_path / name).manifest("prepare").id)
    assert len(ids) == 1


def test_init_copies_what_the_data_uses_and_nothing_else(tmp_path):
    source, project = tmp_path / "downloads", tmp_path / "project"
    write_table(source, 3).unlink()
    (source / "tables").mkdir()
    (source / "tables/taxes.pdf").touch()
    outside = shutil.move(source / "pictures/2.png", tmp_path / "outside.png")
    (table := source / "tables/t.csv").write_text(f"image,text\n../pictures/0.png,A\n{outside},B\n")
    create_project(project, None, table, [])
    copy = project / import_data(table, project)
    assert Project(project, project).settings.data_source == table
    assert str(source) not in (project / "data/source.dvc").read_text()
    assert all(
        record.image.is_relative_to(project) and record.image.exists()
        for record in read_dataset(copy).records
    )
    assert sorted(p.name for p in (project / "data/source").rglob("*.*")) == ["0.png", "outside.png", "t.csv"]
    assert table.stat().st_nlink == outside.stat().st_nlink == 1


def test_a_failed_init_leaves_nothing_behind(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(UserError, match="There is no data"):
            create_project(folder, None, tmp_path / "absent.csv", [])
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_validation_is_taken_from_marked_training_images_only_on_request(tmp_path):
    table = write_table(tmp_path / "data", 60)
    table.write_text("image,text,split\n" + "".join(f"pictures/{i}.png,A a,train\n" for i in range(60)))
    with pytest.raises(UserError, match="val_from_train"):
        prepared(tmp_path)
    before = splits(prepared(tmp_path, "prepare.val_from_train=true"))
    table.write_text(table.read_text().replace("59.png,A a,train", "59.png,A a,val"))
    assert splits(prepared(tmp_path, "prepare.val_from_train=true")) == before | {"pictures/59.png": "val"}
