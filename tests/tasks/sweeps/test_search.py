import pytest
from optuna.trial import TrialState
from samples import ROOT

from paragen.tasks.sweeps.search import Search
from paragen_core.config.params import defaults
from paragen_core.config.presets import preset_params
from paragen_core.config.sweep import Sweep, read_sweep
from paragen_core.errors import UserError

BASE = defaults()
BETA = "train.model.coupling.beta"


def search(folder, text):
    (folder / "s.yaml").write_text(text)
    return Search(read_sweep(folder / "s.yaml", BASE), BASE, folder / "study.db")


def run(searching, limit=99):
    done = []
    while len(done) < limit and (group := searching.next_trials()):
        for trial in group:
            searching.finish(trial, TrialState.COMPLETE, 1.0)
        done.append([trial.changes for trial in group])
    return done


def test_equal_ratios_are_one_trial_and_decodings_share_a_training(tmp_path):
    text = "method: grid\nparameters:\n generate.max_sentences: [5, 6]\n"
    text += f" train.model.coupling.alpha: [1, 2]\n {BETA}: [1.5, 3]"
    groups = [[tuple(changes.values()) for changes in group] for group in run(search(tmp_path, text))]
    assert groups == [[(5, alpha, beta), (6, alpha, beta)] for alpha, beta in [(1, 1.5), (1, 3), (2, 1.5)]]


@pytest.mark.parametrize(
    ("method", "values"),
    [("grid", "[0, 1, 2, 3, 4, 5]"), ("random", "{low: 0, high: 3}"), ("tpe", "{low: 0, high: 3}")],
)
def test_a_resumed_search_loses_and_repeats_no_trial(method, values, tmp_path):
    text = f"method: {method}\ntrials: 6\nparameters:\n {BETA}: {values}"
    (tmp_path / "whole").mkdir()
    killed = search(tmp_path, text)
    before = run(killed, limit=2)
    assert killed.next_trials()
    resumed = before + run(search(tmp_path, text))
    assert resumed == run(search(tmp_path / "whole", text))
    assert len({changes[BETA] for (changes,) in resumed}) == 6


def test_a_search_ends_when_its_space_is_used_up(tmp_path):
    done = run(
        search(tmp_path, "method: tpe\ntrials: 9\nparameters:\n generate.max_sentences: {low: 4, high: 6}")
    )
    assert sorted(changes["generate.max_sentences"] for (changes,) in done) == [4, 5, 6]


def test_a_trial_below_the_median_is_pruned(tmp_path):
    searching = search(
        tmp_path, f"method: grid\npruning: {{after_epochs: 2, after_trials: 1}}\nparameters:\n {BETA}: [1, 2]"
    )
    (good,), (poor,) = searching.next_trials(), searching.next_trials()
    assert not searching.is_hopeless(good, [{"epoch": e, "val_selection": 9.0} for e in (1, 2, 3)])
    searching.finish(good, TrialState.COMPLETE, 9.0)
    history = [{"epoch": e, "val_selection": 1.0} for e in (1, 2)]
    assert [searching.is_hopeless(poor, history[:count]) for count in (1, 2)] == [False, True]


def test_a_finished_training_is_never_pruned(tmp_path):
    text = f"method: grid\npruning: {{after_epochs: 1, after_trials: 1}}\nparameters:\n {BETA}: [1, 2]"
    searching = search(tmp_path, f"{text}\n train.epochs: [3]")
    (good,), (poor,) = searching.next_trials(), searching.next_trials()
    searching.is_hopeless(good, [{"epoch": 1}, {"epoch": 2}, {"epoch": 3, "val_selection": 9.0}])
    searching.finish(good, TrialState.COMPLETE, 9.0)
    assert not searching.is_hopeless(poor, [{"epoch": 1}, {"epoch": 2}, {"epoch": 3, "val_selection": 1.0}])


def test_a_study_stays_in_a_folder_whose_name_looks_like_a_url(tmp_path):
    (folder := tmp_path / "a%20b?{c}").mkdir()
    search(folder, f"method: grid\nparameters:\n {BETA}: [1]")
    assert ((folder / "study.db").exists(), list(tmp_path.iterdir())) == (True, [folder])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method: grid\nparameters:\n train.alpha: [1]", "Did you mean train.model.coupling.alpha"),
        ("method: grid\nparameters:\n train.epochs: 3", "train.epochs: write a list of values"),
        ("method: grid\nparameters:\n train.epochs: {low: 1, high: 3}", "needs a list of values"),
        ("method: tpe\nparameters:\n train.epochs: [1]", "needs `trials`"),
        ("method: bayes\nparameters:\n train.epochs: [1]", "method: Input should be"),
        ("method: grid\nparameters:\n prepare.seed: [1, 2]", "could not be compared"),
    ],
)
def test_a_mistake_in_a_sweep_file_is_named(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        search(tmp_path, text)


def test_the_example_sweeps_are_valid():
    examples = list((ROOT / "sweeps").glob("*.yaml"))
    plus = preset_params("coherent-plus").model_dump()
    assert all(read_sweep(path, base).parameters for path in examples for base in (BASE, plus))
    assert examples
    assert read_sweep(ROOT / "sweeps/papers.yaml", preset_params("steered").model_dump()).parameters


@pytest.mark.parametrize(
    ("parameters", "kept"),
    [
        ({"preset": ["image-flat"]}, True),
        ({"preset": ["coherent", "best"]}, False),
        ({"extract.layer": [-2]}, False),
    ],
)
def test_features_are_extracted_ahead_only_if_every_trial_uses_them(parameters, kept):
    assert Sweep(method="grid", parameters=parameters).keeps_features(BASE) == kept
