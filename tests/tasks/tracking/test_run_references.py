import json

import pytest
from made_up import prepare_scenes, publish_made_up, sweep_made_up
from projects import git, new_project
from typer.testing import CliRunner

from paragen.cli.app import app
from paragen.tasks.tracking.model_references import pinned
from paragen.tasks.tracking.naming import give_name
from paragen.tasks.tracking.run_references import finished_run
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.errors import UserError


def paragen(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).stdout


def test_a_run_is_found_by_all_that_is_printed_for_it(tmp_path, monkeypatch):
    prepare_scenes(project := new_project(tmp_path))
    monkeypatch.chdir(project.root)
    git(project, "config", "user.name", "Ada")
    tracker, own = Tracker(project), publish_made_up(project, 9, {"preset": "consensus"})
    plan = {"method": "grid", "parameters": {"generate.max_sentences": [1, 2]}}
    for name in ("first-41ee0f", "second-9b0c1d"):  # which share their runs
        sweep = sweep_made_up(project, name, plan, lambda changes: 20 + changes["generate.max_sentences"])
    winner = sweep["best"]["runs"][0]["run_id"]
    with pytest.raises(UserError, match="no champion yet"):
        finished_run(tracker, "champion")
    assert f"version 1, from run {winner}" in paragen("promote", "first-41ee0f-2")

    runs = [json.loads(line) for line in paragen("runs", "--json").splitlines()]
    assert [(run["name"], run["preset"], run["author"], run["champion"]) for run in runs] == [
        (f"consensus {own[:6]}", "consensus", "Ada", False),
        ("trial-1 S_max=1 coherent-small first-41ee0f", "coherent-small", "Ada", False),
        ("trial-2 S_max=2 coherent-small first-41ee0f", "coherent-small", "Ada", True),
    ]
    assert runs[2]["metrics"]["val"]["selection"] == 22
    assert paragen("runs").splitlines()[-1].split()[:2] == [winner[:8], "trial-2"]
    for reference in (
        *(winner, winner[:8], f"runs:/{winner}/model", runs[2]["name"], "trial-2"),
        *("first-41ee0f", "second-9b0c1d-2", "first-41ee0f-2-test", "trial-2 S_max=2 best second-9b0c1d"),
        *("champion", "version 1", "v1", "models:/my-project@champion", "models:/my-project/1"),
    ):
        assert finished_run(tracker, reference).info.run_id == winner, reference
    for reference in ("champion", "first-41ee0f-2"):  # as --model takes them
        assert pinned(tracker.client, reference)[1] == winner
    for reference in ("first-41ee0f-3", "version 2", "it's `odd`", ""):
        with pytest.raises(UserError, match="No run is called"):
            finished_run(tracker, reference)

    names = {run_id: give_name(tracker, run_id, "baseline") for run_id in (own, winner)}
    assert list(names.values()) == ["baseline", f"baseline {winner[:6]}"]
    for run_id, name in [*names.items(), (own, runs[0]["name"])]:
        assert finished_run(tracker, name).info.run_id == run_id
