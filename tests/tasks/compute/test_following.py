import pytest
import torch
from stack import wait_for

from paragen.tasks.compute import following as module
from paragen.tasks.compute.following import following
from paragen_core.training.reporting import reporting
from paragen_core.training.status import Status
from paragen_core.training.team import Team

CPU = torch.device("cpu")


def epochs(*numbers):
    return [{"epoch": number, "train_loss": 1.0} for number in numbers]


def test_a_listener_that_fails_is_named_and_ends_neither_its_own_news_nor_the_others(monkeypatch):
    warnings, flaky, steady = [], [], []
    monkeypatch.setattr(module.log, "warning", warnings.append)

    def fail_twice(history):
        if len(history) < 3:
            raise KeyError("a surprise")
        flaky.append(len(history))

    with following({"MLflow": fail_twice, "the pruner": lambda history: steady.append(len(history))}) as hear:
        for number in (1, 2, 3):
            hear("epochs", epochs(number))
    assert (flaky, steady) == ([3], [1, 2, 3])
    assert warnings == ["  Training goes on, but its scores do not reach MLflow: KeyError('a surprise')"]


def test_the_epochs_of_restarted_workers_are_passed_on_once():
    seen = []
    with following({"test": lambda history: seen.append(list(history))}) as hear:
        for history in (epochs(1, 2), epochs(1), epochs(1, 2, 3)):
            with reporting(Team(CPU), hear) as team:
                team.report(Status(history=history))
    assert seen == [epochs(1, 2), epochs(1, 2, 3)]


@pytest.mark.parametrize(("rank", "expected"), [(0, ["note", "epochs", "steps"]), (1, [])])
def test_only_the_leader_is_heard(rank, expected):
    kinds = []
    with reporting(Team(CPU, rank, 2), lambda kind, _: kinds.append(kind)) as team:
        team.report(Status(1, 2, epochs(1), ["resuming"]))
    assert kinds == expected


def test_a_fault_in_the_reporting_thread_reaches_the_training():
    def tell(*_):
        raise KeyError("a surprise")

    with pytest.raises(KeyError, match="a surprise"), reporting(Team(CPU), tell) as team:
        wait_for(lambda: team.report(Status(notes=["resuming"])), seconds=60)
