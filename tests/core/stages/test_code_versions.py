import ast
from pathlib import Path

import pytest

import paragen_core
from paragen_core.config.presets import preset_params
from paragen_core.stages import code
from paragen_core.stages.outputs import STAGES

PACKAGE = Path(paragen_core.__file__).parent


def imported_files(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    files = (PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in names)
    return {file for file in files if file.is_relative_to(PACKAGE) and file.is_file()}


def test_imports_are_found_as_pythons_parser_finds_them_but_without_it(monkeypatch):
    expected = {file: imported_files(file) for file in PACKAGE.rglob("*.py")}
    assert sum(map(len, expected.values())) > 100
    code._imports.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        found = {file: set(code._imports(file)) for file in expected}
    assert found == expected


def users_of(file, preset="coherent"):
    assert (PACKAGE / file).exists()
    return [s for s in STAGES if PACKAGE / file in code.source_files(s, getattr(preset_params(preset), s))]


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("data/readers/stanford.py", ["prepare"]),
        ("families/recurrent/encoder/backbones.py", ["extract"]),
        ("families/recurrent/equations/word_rnn.py", ["pretrain", "train", "generate"]),
        ("families/recurrent/decoding/decoder.py", ["train", "generate"]),
        ("families/recurrent/training/policy.py", ["train"]),
        ("training/loop.py", ["pretrain", "train"]),
        ("serving/model_folder.py", ["generate"]),
        ("evaluation/controls.py", ["evaluate"]),
        ("evaluation/style.py", ["evaluate"]),
        ("comparison/report.py", []),
    ],
)
def test_a_stage_knows_the_code_that_it_uses_and_no_more(file, stages):
    assert users_of(file) == stages


@pytest.mark.parametrize(("preset", "other"), [("coherent", "pretrained"), ("best", "recurrent")])
def test_one_familys_code_makes_the_other_stale_only_where_they_share_it(preset, other):
    """`steered` has the papers' own modules, and so their kernels."""
    files = {
        file for stage in STAGES for file in code.source_files(stage, getattr(preset_params(preset), stage))
    }
    theirs = {file.stem for file in files if file.is_relative_to(PACKAGE / "families" / other)}
    assert theirs <= {"sentence_rnn", "coupling", "cells", "recurrence", "products"}


def test_another_way_of_choosing_sentences_trains_nothing_again():
    assert users_of("families/pretrained/choosing.py", "best") == ["generate"]
