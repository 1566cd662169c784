import pytest
from projects import new_project, new_run

from paragen.tasks.retraining import record_decision
from paragen.tasks.tracking.keys import OUTSIDE
from paragen.tasks.tracking.model_references import model_folder
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen_core.comparison.promotion import Decision
from paragen_core.errors import UserError


@pytest.fixture
def tracker(tmp_path):
    return Tracker(new_project(tmp_path))


def decide(tracker, decision):
    return record_decision.fn(tracker, new_run(tracker), decision, Registry(tracker).champion(), {}).data


def test_a_reason_survives_a_rollback_on_both_run_and_version(tracker):
    first, second = (decide(tracker, Decision(True, reason)) for reason in ("it was first", "it is better"))
    registry = Registry(tracker)
    assert registry.roll_back().version == registry.champion().version == first.version
    for tags in (registry.version(second.version).tags, tracker.client.get_run(second.run_id).data.tags):
        assert tags["decision"] == "rolled back"
        assert tags["reason"] == "by hand, to version 1. At first it was promoted: it is better"


def test_the_benchmark_moves_only_for_a_better_model_or_by_hand(tracker):
    registry, benchmarks = Registry(tracker), []
    for is_better in (True, False, False, True, False):
        champion = decide(tracker, Decision(True, "why", is_benchmark=is_better))
        benchmarks.append(int(registry.benchmark_of(champion).version))
    assert benchmarks == [1, 1, 1, 4, 4]
    registry.promote_by_hand(registry.version("2"))
    assert int(registry.benchmark_of(registry.champion()).version) == 2


def test_a_project_too_small_to_decide_is_told_how_to_promote_by_hand(tracker):
    version = decide(tracker, Decision(False, "too few", lacks_evidence=True))
    assert version.tags["reason"].endswith(f"paragen promote {version.run_id}")
    assert Registry(tracker).champion() is None


def test_a_round_does_not_replace_a_champion_that_it_never_met(tracker):
    met, chosen = decide(tracker, Decision(True, "first")), decide(tracker, Decision(True, "second"))
    with pytest.raises(UserError, match="changed by hand"):
        record_decision.fn(tracker, new_run(tracker), Decision(True, "better"), met, {})
    assert Registry(tracker).champion().version == chosen.version


def test_another_systems_paragraphs_are_no_model(tracker, monkeypatch):
    monkeypatch.chdir(tracker.project.root)
    run_id = new_run(tracker, **{OUTSIDE: "true"}).info.run_id
    with pytest.raises(UserError, match="and no model"), model_folder(run_id):
        pass


def test_a_name_with_an_apostrophe_finds_its_own_versions(tracker):
    tracker.client.create_registered_model(name := "Lee's photos")
    tracker.client.create_model_version(name, str(tracker.project.root))
    registry = Registry(tracker)
    registry.name = name
    assert [version.name for version in registry.versions()] == [name]
