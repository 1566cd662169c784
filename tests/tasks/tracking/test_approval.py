import pytest
from own_pages import pass_gate
from projects import git, new_project, new_run
from typer.testing import CliRunner

from paragen.cli.app import app
from paragen.tasks.tracking.approval import approve
from paragen.tasks.tracking.keys import CHAMPION, GIT_REF
from paragen.tasks.tracking.registry import BENCHMARK, Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.errors import UserError


@pytest.fixture
def tracker(tmp_path, monkeypatch):
    """Version 1 is the champion, and version 2 waits."""
    tracker = Tracker(new_project(tmp_path))
    monkeypatch.chdir(tracker.project.root)
    git(tracker.project, "config", "user.name", "A teammate")
    for name in ("first", "second", "third"):
        tracker.log(new_run(tracker, name).info.run_id, tags={GIT_REF: name})
    promote("first")
    pass_gate(tracker, run_id(tracker, "second"))
    return tracker


def run_id(tracker, name):
    return tracker.runs_tagged(GIT_REF, name)[0].info.run_id


def promote(*arguments):
    return CliRunner().invoke(app, ["promote", *arguments], catch_exceptions=False).stdout


def standing(tracker):
    registry = Registry(tracker)
    versions = sorted(registry.versions(), key=lambda version: int(version.version))
    return int(registry.champion().version), [version.tags["decision"] for version in versions]


def test_promote_approves_it_and_keeps_its_benchmark(tracker):
    assert standing(tracker) == (1, ["promoted", "pending"])
    assert "is now version 2" in promote("second")
    tags = Registry(tracker).champion().tags
    assert (tags[BENCHMARK], tags["reason"]) == (
        "1",
        "approved by A teammate. At first it was pending: it is better",
    )
    promote("--rollback")
    assert standing(tracker) == (1, ["promoted", "rolled back"])


def test_promote_refuses_it_and_no_other(tracker):
    with pytest.raises(UserError, match="Version 1 does not wait for approval: it was promoted"):
        promote("--refuse", "first")
    assert "Refused version 2" in promote("--refuse")
    assert standing(tracker) == (1, ["promoted", "refused"])
    with pytest.raises(UserError, match="No such model waits"):
        promote("--refuse")


def test_a_later_model_that_passes_takes_its_place(tracker):
    pass_gate(tracker, run_id(tracker, "third"))
    assert standing(tracker) == (1, ["promoted", "superseded", "pending"])


def test_another_champion_ends_its_wait(tracker):
    promote("third")
    assert standing(tracker) == (3, ["promoted", "superseded", "promoted"])


def test_it_is_not_approved_over_a_champion_that_it_never_met(tracker):
    registry = Registry(tracker)
    registry.register(tracker.client.get_run(run_id(tracker, "third")))
    tracker.client.set_registered_model_alias(registry.name, CHAMPION, "3")
    with pytest.raises(UserError, match="has not met today's champion"):
        approve(registry, registry.pending(), "someone")
    promote("second")
    assert registry.champion().tags["reason"].startswith("by hand")
