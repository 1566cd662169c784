import json
import random

import numpy as np
import pandas as pd
import pytest
from samples import REAL_DATA, needs_real_data, params

from paragen_core.config.params import defaults, validate
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.facts import true_facts
from paragen_core.data.scenes.scene import Scene
from paragen_core.errors import UserError
from paragen_core.evaluation.agreement import Agreement
from paragen_core.evaluation.assessment import Assessor
from paragen_core.evaluation.coco_files import read_results
from paragen_core.evaluation.coverage import Coverage
from paragen_core.evaluation.epoch_scores import epoch_scoring
from paragen_core.evaluation.image_names import ByImage
from paragen_core.evaluation.object_files import read_object_labels
from paragen_core.evaluation.readability import readability_scores, sentence_faults
from paragen_core.evaluation.verdicts import Verdict
from paragen_core.stages.code import source_files
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.things import things_in

THINGS = ["bus", "dog", "kite", "boat", "bench", "horse", "vase", "truck", "lamp", "fence", "tent", "drum"]
STOCK = "The sky is blue. There are trees in the background. There is a building."


def totals(scores):
    return {name: score.total for name, score in scores.items()}


@pytest.fixture(scope="module")
def world(meteor):
    """Images of four things each. A writer names three, and sometimes invents one. Stock is often true."""
    rng, references, written = random.Random(0), [], []
    for _ in range(60):
        *present, absent = (f"There is a {rng.choice(['red', 'gray'])} {t}." for t in rng.sample(THINGS, 5))
        references.append([" ".join([*present, *[STOCK] * (rng.random() < 0.8)])])
        written.append([*present[:3], *[absent] * (rng.random() < 0.5)])

    def judge(texts):
        return [
            [Verdict(s, {t.name: t.name in truth for t in things_in(s)}) for s in sentences_as_written(text)]
            for text, (truth,) in zip(texts, references, strict=True)
        ]

    assess = Assessor(references, meteor, judge=judge)
    return lambda change: assess([change(sentences) for sentences in written]).figures


def test_new_projects_rank_by_fidelity_and_older_ones_as_they_did():
    assert validate(defaults()).evaluate.ranking(["cider"]) == ["fidelity"]
    assert validate({"evaluate": {"seed": 0, "resamples": 1000}}).evaluate.ranking(["cider"]) == ["cider"]


def test_fidelity_is_raised_by_truth_and_not_by_padding_or_cutting(world):
    plain, stock = world(" ".join), world(lambda sentences: " ".join([*sentences, STOCK]))
    assert stock["meteor"] > plain["meteor"]
    assert stock["fidelity"] < plain["fidelity"]
    assert world(lambda sentences: " ".join([*sentences, sentences[0]]))["fidelity"] < plain["fidelity"]
    safe = world(lambda sentences: sentences[0])
    assert safe["supported"] == 100 > plain["supported"]
    assert safe["fidelity"] < plain["fidelity"] < world(lambda sentences: " ".join(sentences[:3]))["fidelity"]
    assert world(lambda _: STOCK)["fidelity"] == pytest.approx(0)


@needs_real_data
@pytest.mark.parametrize("system", ["val-best-0.2.0", "val-public"])
def test_coverage_of_real_paragraphs_is_not_raised_by_stock_sentences(system):
    written = read_results(REAL_DATA / f"scored/{system}.json")
    rows = json.loads((REAL_DATA / "stanford/paragraphs_v1.json").read_bytes())
    paragraphs = {str(row["image_id"]): row["paragraph"] for row in rows}
    coverage = Coverage([[paragraphs[image]] for image in written])
    plain, padded = (
        coverage.score([text + end for text in written.values()]).total for end in ("", f" {STOCK}")
    )
    assert padded < plain


def test_coverage_chooses_epochs_with_no_judge_in_the_train_stage():
    with epoch_scoring([["A red bus."], ["A brown dog."]], ["coverage"]) as score:
        assert score(["A red bus.", "A brown dog."])["val_selection"] == 100
        assert score(["A red bus.", "A red bus."])["val_selection"] == 0
    used = {file.stem for file in source_files("train", params().train) if "evaluation" in file.parts}
    meteor = {"meteor", "paraphrases", "tokenizer", "java"}
    assert used <= {"epoch_scores", "coverage", "scorer", "overlap", *meteor}


def test_colours_and_counts_are_compared_where_both_sides_give_them():
    agreement = Agreement([["Two red buses pass a white lighthouse.", "The buses are blue."], ["A dog."]])
    scores = agreement.scores(
        ["Three blue buses. The lighthouse is grey and white. A green car.", "A black dog."]
    )
    assert totals(scores) == {"colour_agreement": 75, "count_agreement": 0}
    assert scores["colour_agreement"].reweighted(np.array([[2.0, 0], [0, 2]])).tolist() == [75, 75]
    assert agreement.scores(["A bus.", "A dog."]) == {}


def test_rubbish_repeats_and_contradictions_are_counted():
    def of(text):
        return totals(readability_scores([sentence_faults(text)]))

    assert of("The a is white. The and a on. A blue.")["broken_sentences"] == 100
    assert of("A red bus waits. The bus is red. The bus is blue. It is in the.") == {
        "unfinished_sentences": 25,
        "broken_sentences": 25,
        "restating_sentences": 25,
        "contradicting_sentences": 25,
    }


def test_a_scene_is_judged_by_its_own_facts(meteor):
    rng = random.Random(0)
    scenes = [Scene.choose(rng) for _ in range(6)]
    texts = [wording.paragraph(scene, rng) for scene in scenes]
    assess = Assessor([[text] for text in texts], meteor, facts=list(map(true_facts, scenes)))
    moved = assess([*texts[1:], texts[0]])
    assert assess(texts).figures["supported"] == 100 > moved.figures["supported"]
    assert moved.figures["supported"] == pytest.approx(moved.figures["fact_precision"])
    assert any(verdict.doubted for verdict in moved.verdicts[0])


LABELS = {"photos/1.jpg": ["dog", "hot dog"], "photos/2.jpg": ["train", "elephant"]}


def write_labels(path):
    table = pd.DataFrame({"text": "words", "Image": list(LABELS), "Objects": list(LABELS.values())})
    names = sorted({name for names in LABELS.values() for name in names})
    coco = {
        "images": [
            {"id": 70 + n, "file_name": file.removeprefix("photos/")} for n, file in enumerate(LABELS)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": 70 + n, "category_id": names.index(name)}
            for n, own in enumerate(LABELS.values())
            for name in own
        ],
    }
    {
        "map.json": lambda: path.write_text(json.dumps(LABELS)),
        "coco.json": lambda: path.write_text(json.dumps(coco)),
        "table.csv": lambda: table.assign(Objects=table["Objects"].map("; ".join)).to_csv(path, index=False),
        "table.jsonl": lambda: table.to_json(path, orient="records", lines=True),
        "table.parquet": lambda: table.to_parquet(path),
    }[path.name]()
    return path


@pytest.mark.parametrize("name", ["map.json", "coco.json", "table.csv", "table.jsonl", "table.parquet"])
def test_chair_counts_mentions_against_labels_in_any_form(name, tmp_path):
    (tmp_path / "words.txt").write_text("dog, puppy\nperson, baby\n")
    labels = read_object_labels(write_labels(tmp_path / name), tmp_path / "words.txt", [["1"], ["2"], ["3"]])
    texts = ["Two puppies eat hot dogs by the train tracks.", "A baby elephant, a dog and a dog.", "A train."]
    assert totals(labels.scores(texts)) == {"chair_i": 40, "chair_s": 50, "object_recall": 75}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"9": ["dog"]}', "labels none of these images"),
        ("a.json", '{"1": 5}', "must hold COCO instances"),
        ("a.csv", "image,things\n1,dog\n", "a column `objects`"),
    ],
)
def test_labels_that_do_not_fit_are_refused(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read_object_labels(tmp_path / name, None, [["1"]])


def test_images_of_one_name_in_other_folders_are_not_confused():
    entries = ByImage({"a/1.jpg": "a", "b/1.jpg": "b"})
    assert [entries.find(name) for name in ("data/b/1.png", "c/1.jpg", "1")] == ["b", None, None]


@needs_real_data
@pytest.mark.parametrize(
    ("system", "expected"), [("val-best-0.2.0", [10.4, 38.6, 58.7]), ("val-public", [6.7, 20.5, 52.2])]
)
def test_chair_agrees_with_an_independent_count(system, expected):
    written, folder = read_results(REAL_DATA / f"scored/{system}.json"), REAL_DATA / "stanford-labels"
    labels = read_object_labels(
        folder / "objects.json", folder / "chair_vocabulary.json", [[i] for i in written]
    )
    assert list(totals(labels.scores(list(written.values()))).values()) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    "references",
    [
        [
            "Ein roter Bus steht vor dem Haus.",
            "Zwei Hunde laufen über eine Wiese.",
            "Der Himmel ist heute blau.",
        ],
        ["一辆红色的汽车停在路边。", "两只狗在草地上跑。", "天空很蓝。"],
    ],
    ids=["German", "Chinese"],
)
def test_what_needs_english_is_undefined_elsewhere_and_chooses_nothing(references, meteor):
    assess = Assessor([[text] for text in references], meteor)
    right, twice = assess(references), assess([f"{text} {text}" for text in references]).figures
    undefined = {"meteor", "supported", "colour_agreement", "broken_sentences", "nouns"}
    assert {right.figures[name] for name in undefined} == {None}
    assert not undefined & set(right.scores)
    assert right.figures["fidelity"] > twice["fidelity"] > assess(references[::-1]).figures["fidelity"]
    with epoch_scoring([[text] for text in references], ["meteor", "cider"]) as score:
        found = score(references)
    assert found["val_selection"] == found["val_cider"] > 0
