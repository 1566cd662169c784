import json
import os
import subprocess
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from projects import new_project, new_run
from samples import ROOT, params, run_stages, small_params
from tiny_vlms import save_vlm

import paragen
from paragen.tasks.project.requirements import packages_imported_by
from paragen.tasks.tracking import publishing
from paragen.tasks.tracking.tracker import Tracker

DECLARED = {
    requirement.name: requirement.specifier
    for requirement in map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    )
}
SERVE = """
import json, sys, pathlib, importlib.util
import mlflow.pyfunc.scoring_server, pandas
assert not any(map(importlib.util.find_spec, ["paragen", "paragen_core", "prefect", "ray", "dvc"]))
images = pandas.DataFrame({"image": [pathlib.Path(sys.argv[2]).read_bytes()]})
print(json.dumps(mlflow.pyfunc.load_model(sys.argv[1]).predict(images)))
"""


def test_every_package_that_is_imported_is_declared():
    folders = "src/paragen", "flows", "tasks", "paragen_core"
    imported = packages_imported_by(file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    assert {"pillow", "huggingface-hub", "torch"} <= imported <= DECLARED.keys()


def test_the_tested_versions_are_allowed():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()[1:]]
    tested = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in pins}
    assert [
        name for name, allowed in DECLARED.items() if tested[canonicalize_name(name)] not in allowed
    ] == []


def environment_of(lines, folder):
    """What pip would install for those lines, as links to this environment's files."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    waiting, seen = list(map(Requirement, lines)), set()
    while waiting:
        wanted = waiting.pop()
        package = metadata.distribution(wanted.name)
        for extra in {"", *wanted.extras}:
            if (package.name, extra) not in seen:
                seen.add((package.name, extra))
                needs = map(Requirement, package.requires or [])
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    for name in {name for name, _ in seen}:
        package = metadata.distribution(name)
        for top in {line.split(",")[0].split("/")[0] for line in package.read_text("RECORD").splitlines()}:
            if top not in ("..", "__pycache__") and not (site / top).is_symlink():
                (site / top).symlink_to(package.locate_file(top))
    return folder / "bin/python"


def recurrent(folder, backbone):
    return small_params("coherent-small", backbone)


def pretrained(folder, _):
    return params(
        "prepare.source.count=20",
        f"extract={{model: {save_vlm(folder / 'base')}, precision: float32}}",
        "train={epochs: 1, min_steps: 1, selection: {scores: [cider], max_words: 5}}",
        "generate={max_sentences: 2, max_words: 5}",
        preset="best",
    )


@pytest.mark.parametrize("recipe", [recurrent, pretrained])
def test_a_published_model_works_with_its_listed_requirements_alone(recipe, tmp_path, tiny_backbone):
    outputs = run_stages(recipe(tmp_path, tiny_backbone), tmp_path / "stages")
    tracker = Tracker(new_project(tmp_path))
    run = new_run(tracker).info
    publishing._log_model(tracker, run.run_id, outputs)
    model = Path(tracker.client.download_artifacts(run.run_id, "model", str(tmp_path)))
    python = environment_of((model / "requirements.txt").read_text().splitlines(), tmp_path / "environment")
    image = next(outputs.root.rglob("*.png"))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        [python, "-P", "-c", SERVE, model, image], env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == paragen.load(outputs.model).describe([image])
