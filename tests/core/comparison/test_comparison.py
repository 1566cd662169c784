import csv
import io
import re
from dataclasses import replace

import pytest
from records import HOSTILE, SELECTION, record, scored

from paragen_core.comparison.diagnosis import diagnose
from paragen_core.comparison.findings import verdict
from paragen_core.comparison.gathered import Comparison
from paragen_core.comparison.guards import shortfalls
from paragen_core.comparison.leaderboard import leaderboard
from paragen_core.comparison.names import as_stored
from paragen_core.comparison.report import csv_report, html_report
from paragen_core.config.presets import preset_params
from paragen_core.errors import UserError
from paragen_core.evaluation.bootstrap import intervals
from paragen_core.evaluation.results import Results


def test_the_verdict_names_noise_and_length():
    assert "within noise" in verdict(scored(1, cider=0.4), [scored(2)], SELECTION)[0]
    findings = " ".join(verdict(scored(1, cider=5, cider_no_length=-3), [scored(2)], SELECTION))
    assert re.search("beyond noise.*the lead vanishes", findings)


def test_the_verdict_says_when_the_winner_is_less_true_or_less_readable():
    winner = scored(1, cider=5, supported=-3, restating_sentences=2, chair_i=-4, broken_sentences=0.2)
    assert [found.split(" is ")[0] for found in shortfalls(winner, scored(2))] == [
        "less true: supported %",
        "less readable: restating sentences %",
    ]
    assert not shortfalls(winner, scored(2).without(["supported", "restating_sentences"]))
    findings = " ".join(verdict(winner, [scored(2, supported=-3), scored(3)], SELECTION))
    assert re.search("less readable than #2 and 1 more.*less true than #3: supported", findings)


def test_a_run_that_loses_to_a_control_or_writes_broken_text_is_told_so():
    def said(preset="coherent", **shifts):
        ahead = dict.fromkeys(("fidelity", "coverage", "meteor", "cider", "cider_no_length"), 9)
        system, control = scored(1, **ahead | shifts), scored(2).figures
        tables = system.figures, intervals(system.resamples), {"blind": control}, control
        params = as_stored(preset_params(preset).model_dump()) if preset else {}
        return " ".join(diagnose(Results(*({"val": table} for table in tables)), ["fidelity"], params))

    assert said() == ""
    assert re.search(
        r"does not beat .*blind.*length-free CIDEr 19\.0 against 20\.0.*Try", said(cider_no_length=-1)
    )
    assert re.search("METEOR .* nearer the references' length", said(meteor=-1))
    assert re.search("broken text: 60% of its 4-grams.*trigram_penalty", said(repeated_4grams=40))
    assert said(coverage=-1).endswith("more images. Try a pretrained model (--preset best).")
    assert said("best", coverage=-1).endswith("more images.")
    assert said(None, coverage=-1).endswith("coverage 19.0 against 20.0.")


@pytest.mark.parametrize(
    ("high", "selection", "is_said"),
    [(12.8, "fidelity", False), (7.0, "fidelity", True), (12.8, "cider", True)],
)
def test_a_cider_that_chooses_nothing_is_a_loss_only_beyond_noise(high, selection, is_said):
    tables = {"cider": 5.4}, {"cider": [0.4, high]}, {"blind": {"cider": 7.6}}
    assert bool(diagnose(Results(*({"val": table} for table in tables)), [selection], {})) == is_said


RUNS = [record(1, "second", words=90), record(2, HOSTILE, cider=5, words=-11), record(3, "third", cider=-5)]


def test_runs_scored_on_different_data_are_not_ranked():
    with pytest.raises(UserError, match="other validation data: other"):
        html_report("report", Comparison([*RUNS, record(4, "other", val_version="new")]))


def test_runs_are_ranked_by_scores_that_all_have_from_one_judge():
    new = replace(record(4, "new", fidelity=9, cider=-9), selection=["fidelity"])
    old = replace(RUNS[0], scored=RUNS[0].scored.without(["fidelity", "supported", "coverage"]))
    other_judge = replace(RUNS[0], params=RUNS[0].params | {"evaluate.judge": "None"})
    rules = [leaderboard([new, rival]).selection for rival in (RUNS[0], other_judge, old)]
    assert rules == [["fidelity"], ["coverage"], SELECTION]
    assert "since fidelity is missing for some" in html_report("report", Comparison([new, old]))
    assert "val_supported" in csv_report(leaderboard([new, old]))


def test_the_csv_is_ranked_and_holds_no_formula():
    rows = list(csv.DictReader(io.StringIO(csv_report(leaderboard(RUNS)))))
    assert [row["name"] for row in rows] == [f"'{HOSTILE}", "second", "third"]
    assert rows[0]["extract.backbone"] == f"'{HOSTILE}"


def test_the_page_loads_nothing_and_keeps_text_as_text():
    page = html_report(HOSTILE, Comparison(RUNS))
    assert {address[:5] for address in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    assert "<img src=x" not in page
    assert page.count("<mark>=1+1 &lt;img") == 1
    assert "Selection score against beta" in page
