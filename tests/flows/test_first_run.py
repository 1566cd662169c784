"""What `make run` does: the repository's own parameters, on the generated scenes."""

import json
import subprocess

import pytest
from samples import ROOT
from stack import user_environment

from paragen_core.config.params import read_params


@pytest.mark.slow
def test_the_recipe_of_make_run_beats_its_controls(tmp_path):
    project, env = tmp_path / "scenes", user_environment(tmp_path)
    subprocess.run(["paragen", "init", project], env=env, check=True)
    made, own = read_params(project / "params.yaml"), read_params(ROOT / "params.yaml")
    assert made.model_dump(exclude={"prepare": {"split_by"}}) == own.model_dump(
        exclude={"prepare": {"split_by"}}
    )
    printed = subprocess.run(
        ["paragen", "run", "--json"], cwd=project, env=env, stdout=subprocess.PIPE, check=True
    )
    result = json.loads(printed.stdout)
    scores = result["metrics"]["val"]
    for control in result["controls"]["val"].values():
        assert [
            name
            for name in ("meteor", "cider", "cider_no_length", "fidelity")
            if scores[name] <= control[name]
        ] == []
    assert min(scores["fact_recall"], scores["fact_precision"]) > 75
    assert result["problems"] == []
