from pathlib import Path

import pytest
from made_up import prepare_scenes, publish_made_up, sweep_made_up
from projects import new_project

from paragen.cli.display import show_sweep
from paragen.tasks.tracking import publishing
from paragen.tasks.tracking.decisions import recording_failure
from paragen.tasks.tracking.gathering import gather
from paragen.tasks.tracking.keys import SWEEP_SUMMARY, SWEEP_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.run_records import Records
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.leaderboard import leaderboard
from paragen_core.comparison.report import html_report
from paragen_core.errors import UserError
from paragen_core.files import read_json

WITH_TEST = {"generate.splits": ["val", "test"]}


@pytest.fixture
def project(tmp_path):
    prepare_scenes(project := new_project(tmp_path))
    return project


def test_test_scores_go_onto_the_run_that_the_model_has(project):
    records = Records(tracker := Tracker(project))
    rival, winner = (publish_made_up(project, 20 + n, {"generate.max_sentences": n}) for n in (1, 4))
    before = leaderboard(gather(records).records)
    assert publish_made_up(project, 24, {"generate.max_sentences": 4} | WITH_TEST) == winner
    assert publish_made_up(project, 24, {"generate.max_sentences": 4}) == winner
    assert {run.info.run_id for run in tracker.runs()} == {rival, winner}
    assert tracker.client.get_run(winner).data.metrics["test_cider"] == 23
    after = leaderboard((comparison := gather(records)).records)
    assert [(row.run.id, row.test.get("cider")) for row in after.rows] == [(winner, 23), (rival, None)]
    assert after.findings == before.findings
    assert "+3.00" in after.findings[0]
    assert "on test" in html_report("report", comparison)


def test_a_sweep_and_its_report_rank_the_mean_over_seeds(project, capsys):
    scores = {(1, 0): 30, (1, 1): 16, (2, 0): 25, (2, 1): 24, (3, 0): None}
    plan = {"method": "grid", "seeds": [0, 1], "parameters": {"generate.max_sentences": [1, 2, 3]}}
    summary = sweep_made_up(
        project, "s-41ee0f", plan, lambda c: scores[c["generate.max_sentences"], c["train.seed"]]
    )
    assert (summary["best"]["number"], summary["best"]["seed_scores"]) == (2, [25, 24])
    assert "24.00 to 25.00 over 2 seeds, and the runner-up 16.00 to 30.00" in summary["findings"][1]
    records = Records(Tracker(project))
    assert records.tracker.client.get_run(summary["run_id"]).data.metrics["1 top/5 CIDEr"] == 24.5
    for references in ([], ["s-41ee0f"], ["s-41ee0f-1", "trial-2 S_max=2 coherent-small s-41ee0f"]):
        board = leaderboard(gather(records, references).records)
        assert [(row.name, row.score) for row in board.rows] == [
            ("trial-2 S_max=2 coherent-small s-41ee0f", 24.5),
            ("trial-1 S_max=1 coherent-small s-41ee0f", 23),
        ]
        assert board.findings == summary["findings"]
    assert "trial-3 S_max=3 s-41ee0f" in html_report("s", gather(records, ["s-41ee0f"]))
    show_sweep(summary)
    assert capsys.readouterr().out.endswith("paragen promote s-41ee0f-2-seed0\n")


def test_what_is_left_out_and_what_was_decided_are_gathered(project):
    tracker = Tracker(project)
    registry, old = Registry(tracker), publish_made_up(project, 20)
    registry.promote(registry.register(tracker.client.get_run(old)), "it was first")
    prepare_scenes(project, 60)
    new = tracker.client.get_run(publish_made_up(project, 21))
    assert new.info.run_name.startswith("images=60 coherent-small")
    registry.decide(registry.register(new), "refused", "too few")
    registry.promote_by_hand(registry.register(new))
    registry.roll_back()
    with pytest.raises(UserError), recording_failure(project):
        raise UserError("https://ada:secret@git.example is gone.")
    tracker.client.set_terminated(tracker.create_run("a training", {}), "KILLED")

    comparison = gather(Records(tracker))
    assert [record.id for record in comparison.records] == [new.info.run_id]
    assert comparison.what_is_left_out.startswith(
        "Left out: 1 run stopped; 1 run scored on other validation data (with the champion). To score"
    )
    assert [(event.version, event.what, event.reason) for event in comparison.events] == [
        ("1", "promoted", "it was first"),
        ("2", "refused", "too few"),
        ("2", "promoted", "by hand"),
        ("2", "rolled back", "by hand, to version 1"),
        ("1", "promoted", "by a rollback from version 2"),
        ("", "failed", "https://git.example is gone."),
    ]
    page = html_report("report", comparison)
    assert all(
        words in page for words in ("The last round of retraining", "The champion&#39;s score over time")
    )


def test_mlflows_views_open_on_the_key_scores_and_on_paragraphs_by_image(project, tmp_path):
    client, run_id = Tracker(project).client, publish_made_up(project, 20)
    assert min(key for key in client.get_run(run_id).data.metrics if "/" in key) == "1 top/1 selection"
    table = read_json(Path(client.download_artifacts(run_id, "samples.json", tmp_path)))
    assert [column for column in table["columns"] if column != "image"][:2] == ["image_id", "paragraph"]


def test_the_winner_and_test_rerun_that_earlier_releases_stored_are_one_row(project, monkeypatch):
    monkeypatch.setattr(publishing, "_with_other_splits", lambda *_: None)
    tracker, trials = Tracker(project), []
    for number in (1, 2):
        changes = {"generate.max_sentences": number, "train.epochs": 3}
        run = {"run_id": publish_made_up(project, 20 + number, changes), "experiment": f"s-41ee0f-{number}"}
        trials.append({"number": number, "params": changes, "runs": [run]})
    rerun = {"run_id": publish_made_up(project, 22, changes | WITH_TEST), "experiment": "s-41ee0f-2-test"}
    summary = {"name": "s-41ee0f", "trials": trials, "best": trials[1] | {"test_runs": [rerun]}}
    tracker.client.log_dict(tracker.create_run("s-41ee0f", {SWEEP_TAG: "s-41ee0f"}), summary, SWEEP_SUMMARY)
    for references in ([], ["s-41ee0f"]):
        board = leaderboard(gather(Records(tracker), references).records)
        assert [(row.score, row.test.get("cider")) for row in board.rows] == [(22, 21), (21, None)]
    assert board.winner.name == "trial-2 S_max=2 coherent-small s-41ee0f"
