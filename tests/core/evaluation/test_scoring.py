import gzip
import json
import os
import signal

import numpy as np
import pytest
from samples import REAL_DATA, needs_real_data

from paragen_core.errors import UserError
from paragen_core.evaluation.assessment import Assessor
from paragen_core.evaluation.bootstrap import intervals, resample
from paragen_core.evaluation.coco_files import read_matched
from paragen_core.evaluation.controls import blind_paragraph, moved_to_other_images
from paragen_core.evaluation.language import language_statistics
from paragen_core.evaluation.meteor import Meteor
from paragen_core.evaluation.paraphrases import table_for
from paragen_core.evaluation.scorer import SCORE_NAMES
from paragen_core.evaluation.style import TrainingSentences, style_statistics
from paragen_core.evaluation.tokenizer import tokenize

REFERENCES = [
    ["A brown dog runs on the grass. It has a ball.", "A dog plays outside."],
    ["Two men sit at a table (in a café)."],
    ["A red bus is parked by the road."],
    ["The sky is blue."],
]
PREDICTIONS = [
    "A dog runs on the grass.",
    "A man sits at a table.",
    "A red bus is parked by the road.",
    "Clouds.",
]


def figures(meteor, predictions=PREDICTIONS, references=REFERENCES):
    return Assessor(references, meteor)(predictions).figures


@needs_real_data
def test_a_public_system_gets_its_published_scores(meteor):
    scores = figures(
        meteor, *read_matched(REAL_DATA / "scored/predictions.json", REAL_DATA / "scored/references.json")[1:]
    )
    names = "bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider"
    published = 43.3013, 27.8415, 17.7416, 10.8756, 17.7606, 32.1928, 32.0470
    assert [scores[name] for name in names] == pytest.approx(published, abs=1e-4)


def test_no_separator_inside_a_text_moves_or_changes_a_score(meteor):
    separators = ["\n", "\r", "\r\n", "\x0b", "\x0c", "\x85", "\u2028", "\u2029", " ||| ", "|||"]
    texts = [f"one{separator}two" for separator in separators]
    assert tokenize([*texts, "", "(last)"]) == ["one two"] * len(texts) + ["", "-lrb- last -rrb-"]
    broken = [text.replace(" ", "\r", 1).replace(" ", "|||", 1) for text in PREDICTIONS]
    references = [[text.replace(" ", "\u2028|||\n", 2) for text in texts] for texts in REFERENCES]
    assert figures(meteor, broken, references)["meteor"] == figures(meteor)["meteor"]


@pytest.mark.parametrize(
    "pair", [("a <b", "c> d"), ("a <!-- b", "c --> d"), ('a <b c="', '"> d'), ("a 1", "1/2 d")]
)
def test_markup_that_spans_two_texts_moves_no_word(pair):
    first, second, last = tokenize([*pair, "end"])
    assert (first[0], "d" in first, second[-1], last) == ("a", False, "d", "end")


def test_an_empty_prediction_scores_zero_and_stays_in_the_total(meteor):
    scores = Assessor(REFERENCES, meteor)(["", *PREDICTIONS[1:]]).scores
    assert [scores[name].per_image[0] for name in (*SCORE_NAMES, "fidelity")] == pytest.approx(
        [0] * 9, abs=1e-6
    )
    assert scores["broken_sentences"].per_image[0] == 100
    assert scores["cider"].total == pytest.approx(sum(scores["cider"].per_image) / 4)


def test_cider_of_one_image_is_undefined(meteor):
    scores = figures(meteor, PREDICTIONS[2:3], REFERENCES[2:3])
    assert (scores["cider"], scores["cider_no_length"], scores["meteor"]) == (None, None, 100)


def test_a_resample_scores_like_those_images_scored_afresh(meteor):
    scores = Assessor(REFERENCES, meteor)(PREDICTIONS).scores
    drawn = [0, 0, 2, 2]
    afresh = figures(meteor, [PREDICTIONS[i] for i in drawn], [REFERENCES[i] for i in drawn])
    for name in ("bleu_1", "bleu_4", "meteor", "rouge_l"):
        assert scores[name].reweighted(np.array([[2.0, 0, 2, 0]]))[0] == pytest.approx(afresh[name]), name
    low, high = intervals(resample(scores, 300, seed=0))["meteor"]
    assert low < scores["meteor"].total < high


def test_the_paraphrases_of_the_references_score_as_all_do_and_a_damaged_copy_is_made_again(meteor, tmp_path):
    pairs = [
        ("an automobile is parked near the united states embassy", "a car is parked by the U.S. embassy"),
        ("he cannot see a lot of people in 1990", "he can't see many well-known persons in the 1990s"),
        ("the kids are going to have a cup of coffee", "the children are gonna drink a café"),
    ]
    texts, references = tokenize([a for a, _ in pairs]), [[b] for b in tokenize([b for _, b in pairs])]
    expected = meteor.statistics(texts, references)
    assert expected[:, 16:20].any(), "no paraphrase matches"
    with Meteor(tmp_path) as narrowed:
        assert narrowed.statistics(texts, references).tolist() == expected.tolist()
    (table,) = tmp_path.rglob("*.gz")
    whole = gzip.decompress(table.read_bytes())
    table.write_bytes(table.read_bytes()[:-100])
    assert gzip.decompress(table_for([b for (b,) in references], table.parent).read_bytes()) == whole


def test_meteor_is_restarted_once_and_then_fails_clearly(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    with Meteor() as meteor:
        meteor.statistics(["a"], [["a"]])
        os.kill(meteor.process.pid, signal.SIGKILL)
        assert meteor.scores(meteor.statistics(["a café"], [["a café"]]))[1] == 1
    with Meteor(patience_seconds=0) as meteor, pytest.raises(UserError, match="died or hung twice"):
        meteor.statistics(["a"], [["a"]])


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([7], r"1 ids have no prediction \(8\)"),
        ([7, 8, 9], r"1 ids have no reference \(9\)"),
        ([7, "7", 8], "repeats 1 ids: 7"),
    ],
)
def test_predictions_must_cover_the_references_once(ids, message, tmp_path):
    def write(name, image_ids):
        (tmp_path / name).write_text(json.dumps([{"image_id": i, "caption": f"text {i}"} for i in image_ids]))
        return tmp_path / name

    references = write("references", [7, 8])
    with pytest.raises(UserError, match=message):
        read_matched(write("predictions", ids), references)
    assert read_matched(write("predictions", ["8", "7"]), references)[1] == ["text 7", "text 8"]


def test_the_blind_paragraph_is_made_of_what_is_usually_true():
    texts = [
        f"{usual} Thing{i} item{i}."
        for i in range(10)
        for usual in ("The sky is blue.", "Some grass grows there.")
    ]
    assert set(blind_paragraph(texts, 0).split(". ")) <= {
        "The sky is blue",
        "Some grass grows there",
        "The sky is blue.",
        "Some grass grows there.",
    }


@pytest.mark.parametrize("count", [2, 3, 50])
def test_no_prediction_stays_with_its_image(count):
    texts = [str(number) for number in range(count)]
    moved = moved_to_other_images(texts, [None] * count, 0)
    assert sorted(moved) == sorted(texts)
    assert all(old != new for old, new in zip(texts, moved, strict=True))


def test_a_prediction_moves_only_to_an_image_of_its_rating():
    stars = [1, 5, 1, 5, 5, 1]
    assert [stars[int(text)] for text in moved_to_other_images(list("012345"), stars, 0)] == stars


def test_wording_is_measured():
    statistics = style_statistics(["She rides a tall horse. The horse is in the."])
    assert [statistics[name] for name in ("pronouns", "adjectives")] == [10, 10]
    varied, repetitive = "A dog runs by. The sky is blue.", "A cat sits down. A cat sits down."
    assert (
        style_statistics([varied] * 2)["diversity"]
        == 100
        > style_statistics([varied, repetitive])["diversity"]
    )
    assert TrainingSentences([varied]).share_in(["The sky is blue! The sky is grey."]) == {
        "copied_sentences": 50
    }


def test_diversity_counts_each_image_once_however_long_its_paragraph():
    varied, looping = "A dog runs by. The sky is blue.", "One cat sits down. "
    found = [style_statistics([varied, "Birds fly.", looping * times])["diversity"] for times in (2, 6)]
    assert found == pytest.approx([100 - 1000 / 2] * 2)


@needs_real_data
def test_people_get_the_diversity_that_krause_reports():
    wanted = set(json.loads((REAL_DATA / "stanford/val_split.json").read_bytes()))
    rows = json.loads((REAL_DATA / "stanford/paragraphs_v1.json").read_bytes())
    texts = [row["paragraph"] for row in rows if row["image_id"] in wanted]
    assert style_statistics(texts)["diversity"] == pytest.approx(70.49, abs=0.5)


def test_repetition_is_counted_within_a_paragraph():
    statistics = language_statistics(["A b c d. A b c d.", "A b c d."], ["a b c d a b c d", "a b c d"])
    assert statistics["words"] == 6
    assert statistics["repeated_4grams"] == pytest.approx(100 / 6)
    assert statistics["repeated_sentences"] == pytest.approx(100 / 3)
