"""From a user's table to a model folder, with no orchestrator."""

import csv
from functools import cache

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from samples import CPU, params, run_stages
from tiny_vlms import save_vlm

import paragen
from paragen_core.errors import UserError
from paragen_core.evaluation.coco_files import read_results
from paragen_core.features.subjects import subjects
from paragen_core.serving.model_folder import load_model_folder
from paragen_core.stages.inputs import inputs_after
from paragen_core.text.sentences import sentences_as_written
from paragen_core.training.loop import Trainer
from paragen_core.training.team import Team

TEXTS = {
    "red": "Mr. Lee's McLaren is 3.5 metres long! It stands in Paris, by the Seine. We like its wheels.",
    "blue": "The sea lies flat. Nothing moves on it",
}
REVIEWS = {1: "I hate this ugly picture.", 5: "The result is wonderful."}
LEARNING = [
    "train.epochs=25",
    "train.min_steps=3",
    "train.optimizer.learning_rate=0.01",
    "train.selection.every=99",
]


def write_data(folder, rated=False):
    folder.mkdir(parents=True)
    with (folder / "texts.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "text", "split", "stars"])
        for number in range(12):
            colour, stars = list(TEXTS)[number % 2], 1 + 4 * (number % 4 > 1)
            picture = Image.new("RGB", (40, 40), colour)
            picture.paste(
                "white", (number % 4 * 10, number // 4 * 10, number % 4 * 10 + 5, number // 4 * 10 + 5)
            )
            picture.save(folder / f"{colour}-{number}.png")
            text = REVIEWS[stars] if rated else TEXTS[colour]
            table.writerow([f"{colour}-{number}.png", text, "train" if number < 8 else "val", stars])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("pretrained")
    models = cache(lambda architecture: save_vlm(root / architecture, architecture))

    @cache
    def outputs_of(*assignments, architecture="idefics3", preset="best"):
        folder = root / str(len(list(root.iterdir())))
        write_data(folder / "data", rated="train.model.stars=true" in assignments)
        config = params(
            "prepare.source={kind: files, path: data}",
            f"extract={{model: {models(architecture)}, precision: float32}}",
            "train.selection.scores=[cider]",
            "train.min_examples=1",
            "generate={target_words: null, checked: false, candidates: 1}",
            *assignments,
            preset=preset,
        )
        return config, run_stages(config, folder)

    return outputs_of


def written(outputs):
    return {name.partition("-")[0]: text for name, text in read_results(outputs.predictions("val")).items()}


@pytest.mark.parametrize("architecture", ["idefics3", "llava"])
def test_texts_are_learnt_with_their_case_and_punctuation_and_end_on_a_stop(architecture, run):
    _, outputs = run(*LEARNING, architecture=architecture)
    assert written(outputs) == {"red": TEXTS["red"], "blue": TEXTS["blue"] + "."}


def test_expectations_from_eight_texts_count_for_little(run):
    _, outputs = run(*LEARNING, architecture="idefics3")
    writer, _ = load_model_folder(outputs.model)
    picture = torch.ones(4, writer.model.head.in_features)
    assert writer._expected(picture).trust == pytest.approx(0.05, abs=0.01)


def test_the_whole_language_model_can_be_trained_in_bfloat16(run):
    _, outputs = run(
        *LEARNING,
        "train.model.adapter=null",
        "train.optimizer.learning_rate=0.003",
        "extract.precision=bfloat16",
    )
    assert written(outputs)["red"] == TEXTS["red"]
    assert [outputs.manifest(stage).summary["precision"] for stage in ("extract", "train")] == [
        "bfloat16"
    ] * 2


def test_the_papers_topics_are_trained_saved_and_used(run):
    _, outputs = run(*LEARNING, preset="steered")
    assert written(outputs) == {"red": TEXTS["red"], "blue": TEXTS["blue"] + "."}
    assert load_model_folder(outputs.model)[0].model.topics.widening.weight.abs().max() > 0.01


def test_only_the_ratio_of_alpha_and_beta_makes_another_training():
    same, doubled, other = (
        params(f"train.model.coupling={{alpha: {alpha}, beta: {beta}}}", preset="best").train.canonical()
        for alpha, beta in ((1, 1.5), (2, 3), (1, 3))
    )
    assert same == doubled != other


def test_a_run_and_its_checkpoints_hold_the_adapter_alone(run):
    _, outputs = run(*LEARNING, architecture="idefics3")
    for file in (outputs["train"] / "weights.safetensors", max(outputs.root.glob("work/epoch-*"))):
        weights = [name for name in load_file(file) if name.endswith("weight")]
        assert weights
        assert all("lora_" in name for name in weights)


@pytest.mark.parametrize(
    ("change", "sentences"),
    [
        ({"max_sentences": 2}, 2),
        ({"target_words": 8}, 1),
        ({"target_words": 12}, 2),
        ({"stop_threshold": 0.0}, 1),
    ],
)
def test_s_max_the_target_and_the_stop_end_a_paragraph_after_a_whole_sentence(change, sentences, run):
    config, outputs = run(*LEARNING, architecture="idefics3")
    inputs = inputs_after("train", outputs)
    writer = config.generate.code().from_stages(config.generate.model_copy(update=change), inputs)
    red = [item for item in inputs.prepared.items("val") if item.name.startswith("red")]
    assert set(writer.write(subjects(red, inputs.features))) == {
        " ".join(sentences_as_written(TEXTS["red"])[:sentences])
    }


def test_stars_decide_the_review(run):
    _, outputs = run(
        *LEARNING, "train.model.stars=true", "train.epochs=40", "train.model.rating_prompt='{stars}'"
    )
    model, image = paragen.load(outputs.model), outputs.root / "data/red-8.png"
    assert {stars: model.describe([image], stars=stars)[0] for stars in REVIEWS} == REVIEWS


@pytest.mark.parametrize(("preset", "change"), [("best", "train.epochs=1"), ("zero-shot", "train.seed=0")])
def test_the_model_folder_writes_what_was_scored_and_holds_no_text(preset, change, run):
    _, outputs = run(
        change, "generate={max_sentences: 2, max_words: 5}", "train.selection.max_words=5", preset=preset
    )
    scored, model = read_results(outputs.predictions("val")), paragen.load(outputs.model)
    assert [model.describe([outputs.root / "data" / name])[0] for name in scored] == list(scored.values())
    assert all(text.endswith((".", "!", "?")) for text in scored.values())
    assert not [file for file in outputs.model.rglob("*.*") if b"McLaren" in file.read_bytes()]
    with pytest.raises(UserError, match="sees the image whole"):
        list(model.describe_each([outputs.root / "data/red-8.png"], regions=2))


def test_a_paragraph_is_the_same_in_any_batch(run):
    config, outputs = run(*LEARNING, architecture="idefics3")
    inputs, drawn = inputs_after("train", outputs), {"temperature": 3.0, "candidates": 3, "max_words": 12}
    writer = config.generate.code().from_stages(config.generate.model_copy(update=drawn), inputs)
    given = list(subjects(inputs.prepared.items("val"), inputs.features))
    together = list(writer.write(given))
    assert together == [text for subject in given for text in writer.write([subject])]
    assert len(set(map(len, together))) > 2


def test_an_interrupted_fine_tuning_ends_exactly_like_an_undisturbed_one(run, tmp_path):
    config, outputs = run(*LEARNING, architecture="idefics3")
    plan = config.train.model_copy(update={"epochs": 2})

    def fit(folder, last_step=None):
        def report(status):
            if status.step == last_step:
                raise KeyboardInterrupt

        training = plan.code()(plan, inputs_after("pretrain", outputs))
        Trainer(training.objective, plan, Team(CPU, report=report), tmp_path / folder, 0).fit(
            training.examples
        )
        return training.objective.trained_state()

    with pytest.raises(KeyboardInterrupt):
        fit("stopped", last_step=7)
    assert list(tmp_path.glob("stopped/*steps*"))
    torch.testing.assert_close(fit("stopped"), fit("whole"), rtol=0, atol=0)
