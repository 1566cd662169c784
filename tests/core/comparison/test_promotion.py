import numpy as np
import pandas as pd
import pytest

from paragen_core.comparison.leads import Scored
from paragen_core.comparison.promotion import Contest, against_champion, against_controls
from paragen_core.comparison.recipes import recipe_changes
from paragen_core.config.params import defaults, flatten
from paragen_core.config.retrain import RetrainConfig
from paragen_core.evaluation.results import FIGURE_LABELS

SELECTION, RULES = ["meteor", "cider"], RetrainConfig()


def scored(seed, spread=0.3, **shifts):
    """All systems share the luck of the images, of spread 3, and have their own."""
    figures = {name: 20 + shifts.get(name, 0) for name in FIGURE_LABELS}
    shared, own = (np.random.default_rng(s).normal(0, size, (500, 1)) for s, size in ((0, 3), (seed, spread)))
    return Scored(figures, pd.DataFrame(shared + own + list(figures.values()), columns=list(figures)))


@pytest.mark.parametrize(
    ("shifts", "case", "promoted", "reason"),
    [
        ({"cider": -0.4}, {}, True, "mean of METEOR and CIDEr is shown to be within 10%"),
        ({"spread": 3}, {}, False, "500 validation images are too few to show"),
        ({"cider": 9}, {"images": 29}, False, "too few to decide on"),
        ({"cider": -3}, {}, False, "mean of METEOR and CIDEr is worse"),
        ({"cider": 3}, {"data": False}, True, "better than"),
        ({"cider": 0.4}, {"data": False}, False, "the same data must be measurably better"),
        ({"cider": 0.4}, {"recipe": True}, False, "another recipe must be measurably better"),
        ({"cider": 3}, {"recipe": True}, True, "better than"),
        ({"cider": 3}, {"margin": 2}, False, "short of the margin"),
        ({"cider": 9, "cider_no_length": -3}, {}, False, "length-free CIDEr is worse"),
        ({"cider": 9, "supported": -3}, {}, False, "less true"),
        ({"cider": 9, "broken_sentences": 3}, {}, False, "less readable"),
        ({"cider": 9, "repeated_4grams": 3}, {}, False, "less readable"),
        ({}, {"benchmark": scored(3, supported=3)}, False, "beside an earlier champion it is less true"),
    ],
)
def test_a_decision_and_its_reason(shifts, case, promoted, reason):
    contest = Contest(case.get("images", 500), scored(1, **shifts), scored(2), case.get("benchmark"))
    rules = RetrainConfig(margin=case.get("margin"))
    decision = against_champion(contest, SELECTION, case.get("recipe", False), case.get("data", True), rules)
    assert (decision.promoted, decision.lacks_evidence) == (promoted, "too few" in reason)
    assert reason in decision.reason


def test_a_model_must_beat_its_controls():
    controls = {"blind": scored(1).figures, "wrong_images": scored(1, cider_no_length=5).figures}
    assert not against_controls(scored(1, cider=4, cider_no_length=4).figures, controls, SELECTION).promoted
    assert against_controls(scored(1, cider=4, cider_no_length=6).figures, controls, SELECTION).promoted


def test_a_reason_names_only_the_scores_that_are_defined():
    figures, controls = (
        scored(1, cider=4, cider_no_length=4).figures | {"meteor": None},
        {"blind": scored(1).figures},
    )
    assert "its CIDEr beats" in against_controls(figures, controls, SELECTION).reason
    assert "is undefined" in against_controls(figures, controls, ["meteor"]).reason


class Validation:
    """Skewed scores. Images differ in how hard they are, and each model has its own luck on each."""

    def __init__(self, images):
        self.images, self.rng = images, np.random.default_rng(images)
        self.weights = self.rng.multinomial(images, np.full(images, 1 / images), 400) / images

    def decide(self, *qualities):
        """Of the new model, the champion and its benchmark."""
        ease = self.rng.gamma(3, 1 / 3, self.images)
        scores = [quality * ease * self.rng.gamma(4, 1 / 4, self.images) for quality in qualities]
        systems = [Scored({"meteor": s.mean()}, pd.DataFrame({"meteor": self.weights @ s})) for s in scores]
        return against_champion(Contest(self.images, *systems), ["meteor"], False, True, RULES)

    def share_promoted(self, quality, times):
        return np.mean([self.decide(quality, 1).promoted for _ in range(times)])


@pytest.mark.parametrize("images", [2, 10, 30, 100, 500])
def test_a_model_a_tenth_worse_is_seldom_promoted_at_any_size(images):
    assert Validation(images).share_promoted(0.9, 400) <= 0.05


def test_an_equal_model_usually_passes_on_500_images():
    assert Validation(500).share_promoted(1, 200) > 0.65


def test_small_losses_do_not_add_up_over_nights():
    def after_nights(held_to_a_benchmark):
        validation, champion, benchmark = Validation(500), 1.0, 1.0
        for _ in range(100):
            rivals = [champion, benchmark] if held_to_a_benchmark else [champion]
            if (decision := validation.decide(0.98 * champion, *rivals)).promoted:
                champion *= 0.98
                benchmark = champion if decision.is_benchmark else benchmark
        return champion

    assert after_nights(False) < 0.5
    assert after_nights(True) > 0.88


def test_a_recipe_is_compared_with_what_an_earlier_release_stored():
    new = {key: str(value) for key, value in flatten(defaults())}
    later = ("kind", "batch_parts", "selection.images")
    old = {
        key: value
        for key, value in new.items()
        if not key.endswith(later) or "source" in key or "regions" in key
    }
    assert len(old) < len(new)
    assert recipe_changes(old | {"prepare.source.count": "9", "evaluate.seed": "1"}, new) == []
    assert recipe_changes(old | {"train.epochs": "77"}, new) == [
        f"train.epochs is {new['train.epochs']}, not 77"
    ]
