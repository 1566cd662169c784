"""Cached tokens, packing and shared branches give what stock transformers gives from pixels."""

import json
from types import SimpleNamespace

import pytest
import torch
import transformers
from PIL import Image
from tiny_vlms import save_vlm

from paragen_core.errors import UserError
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.train import ModelConfig, TrainConfig
from paragen_core.families.pretrained.context import Context, Piece
from paragen_core.families.pretrained.contrast import ContrastedContext
from paragen_core.families.pretrained.encoder import TokenEncoder
from paragen_core.families.pretrained.examples import example_of
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.objective import FineTuning
from paragen_core.families.pretrained.tuning import Tuning

PICTURES = [
    Image.linear_gradient("L").convert("RGB"),
    Image.new("RGB", (90, 40), "red"),
    Image.new("RGB", (9, 9), "blue"),
]
CONFIG = TrainConfig()


@pytest.fixture(scope="module", params=["idefics3", "llava"])
def both(request, tmp_path_factory):
    folder = save_vlm(tmp_path_factory.mktemp("vlm"), request.param)
    encoder = TokenEncoder(ExtractConfig(model=str(folder), precision="float32"))
    stock = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    base, model = encoder.base, LanguageModel(encoder.base)

    def stock_logits(picture, question, answer):
        """From the prompt's last token on."""
        content = [{"type": "image"}, {"type": "text", "text": question}]
        prompt = base.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        given = base.processor(
            text=[prompt], images=[base.square(picture)], return_tensors="pt", **base.one_tile
        )
        tokens = torch.tensor([given["input_ids"][0].tolist() + answer])
        return stock(input_ids=tokens, pixel_values=given["pixel_values"]).logits[0, -len(answer) - 1 :]

    tokens = [encoded["tokens"] for encoded in encoder(list(map(encoder.pixels, PICTURES)))]
    return SimpleNamespace(base=base, model=model, chat=model.chat, tokens=tokens, stock_logits=stock_logits)


def example(both, text, config=CONFIG):
    return example_of(
        SimpleNamespace(text=text, digest="", stars=None), both.chat, Tuning(model=config.model), config
    )


def test_equal_lambdas_give_the_usual_loss_and_the_stop_term_is_on_sentence_ends(both):
    texts = ["A red star. Mr. Lee drew it.", "The picture has a white background"]
    examples = [example(both, text) for text in texts]
    terms = FineTuning(both.model, CONFIG)(examples, both.tokens[:2])
    usual = stopping = 0
    for one, picture in zip(examples, PICTURES, strict=False):
        odds = both.stock_logits(picture, CONFIG.model.prompt, one.answer[:-1]).log_softmax(dim=1)
        usual -= odds[range(len(odds)), one.answer].sum()
        stops = odds[one.stops, both.chat.end].exp()
        stopping -= (1 - stops[:-1]).log().sum() + stops[-1].log()
    assert [both.chat.text(e.answer[:stop]) for e in examples for stop in e.stops] == [
        " A red star.",
        " A red star. Mr. Lee drew it.",
        " The picture has a white background.",
    ]
    torch.testing.assert_close(
        [terms["sentence"] + terms["word"], terms["sentence"]], [usual, stopping], rtol=1e-4, atol=0
    )


def test_a_paragraph_that_is_cut_has_no_stop_label(both):
    cut = example(both, "A red star. A cross. A circle.", TrainConfig(max_sentences=2))
    assert both.chat.text(cut.answer) == " A red star. A cross."
    assert both.chat.end not in cut.answer


def test_special_tokens_in_a_text_stay_text(both):
    answer = example(both, "An <image> of </s> a star.").answer
    assert both.chat.text(answer[:-1]) == " An <image> of </s> a star."
    assert set(answer[:-1]).isdisjoint(both.chat.special)


@torch.no_grad()
def test_a_branch_sees_its_trunk_and_no_other_branch(both):
    chat, context = both.chat, Context(both.model, 3)
    questions = ["Why?", "What is in the picture?", "And?"]
    context.open(both.tokens, list(map(chat.question, questions)))
    context.read([Piece(0, 1, [50, 51]), Piece(0, 2, [60] * 70), Piece(1, 1, [70]), Piece(2, 1, [71])])
    found = [*context.read([Piece(0, 1, [52]), Piece(0, 2, [61])])]
    for image, kept in enumerate([1, 1, None]):
        context.prune(image, kept)
    found += [*context.read([Piece(n, 1, [80]) for n in range(3)])]
    answers = [(0, [50, 51, 52]), (0, [60] * 70 + [61]), (0, [50, 51, 52, 80]), (1, [70, 80]), (2, [80])]
    expected = [both.stock_logits(PICTURES[n], questions[n], answer)[-1] for n, answer in answers]
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@torch.no_grad()
def test_a_fork_goes_on_from_its_branch_and_apart_from_it(both):
    context, shared = Context(both.model, 2), [50] * 70
    context.open(both.tokens[:2], [both.chat.question("Why?")] * 2)
    context.read([Piece(1, 1, shared)])
    context.fork(1, 1, 2)
    found = [*context.read([Piece(1, 1, [60]), Piece(1, 2, [61])])]
    context.prune(1, 2)
    found += [*context.read([Piece(1, 3, [62])])]
    expected = [both.stock_logits(PICTURES[1], "Why?", shared + more)[-1] for more in ([60], [61], [61, 62])]
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("architecture", ["idefics3", "llava"])
def test_packed_weights_and_several_threads_give_the_same_tokens(architecture, tmp_path):
    encoder = TokenEncoder(ExtractConfig(model=str(save_vlm(tmp_path, architecture)), precision="bfloat16"))
    pixels, plain, threads = list(map(encoder.pixels, PICTURES)), encoder.base.load(), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        found = [encoded["tokens"] for encoded in encoder(pixels)]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    expected = [plain.get_image_features(pixel_values=p.to(plain.device)).pooler_output[0] for p in pixels]
    torch.testing.assert_close(found, expected, rtol=0.02, atol=0.002)


@torch.no_grad()
def test_a_contrast_adds_the_lead_over_the_opposite_question(both):
    context = ContrastedContext(both.model, [both.chat.question("Bad?")], 2.0)
    context.open(both.tokens[:1], [both.chat.question("What is good here?")])
    context.read([Piece(0, 1, [40]), Piece(0, 2, [50])])
    context.fork(0, 2, 3)
    context.prune(0, 3)
    own, opposite = (
        both.stock_logits(PICTURES[0], question, [50, 51])[-1].log_softmax(dim=0)
        for question in ("What is good here?", "Bad?")
    )
    likely, found = own.topk(5).indices, context.read([Piece(0, 1, [51])])[0]
    torch.testing.assert_close(found[likely], (3 * own - 2 * opposite)[likely], rtol=1e-4, atol=1e-4)


def steered_losses(both, **coupling):
    """Of a paragraph, as training reads it and as writing does."""
    torch.manual_seed(0)
    model, one = LanguageModel(both.base), example(both, "A star. It is red. A cross.")
    model.make_trainable(ModelConfig(coupling=coupling))
    torch.nn.init.normal_(model.topics.widening.weight)
    objective = FineTuning(model, CONFIG).eval()
    trained = objective([one, one], both.tokens[:1] * 2)["word"] / 2
    context = Context(model, 1)
    logits = [context.open(both.tokens[:1], [one.question])]
    for place, token in enumerate(one.answer[:-1], 1):
        opens = one.stops.index(place) + 1 if place in one.stops else None
        logits.append(context.read([Piece(0, 1, [token], opens)]))
    odds = torch.cat(logits).log_softmax(dim=1)
    ending = (1 - odds[one.stops[:-1], both.chat.end].exp()).log().sum()
    return float(trained), float(ending - odds[range(len(odds) - 1), one.answer[:-1]].sum())


@torch.no_grad()
def test_topics_steer_writing_as_they_steered_training_and_each_part_counts(both):
    variants = [{}, {"beta": 3.0}, {"coherence": False}, {"global_topic": False}]
    trained, written = zip(*(steered_losses(both, **variant) for variant in variants), strict=True)
    assert trained == pytest.approx(written, rel=1e-5)
    assert len({round(loss, 3) for loss in trained}) == len(variants)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "qwen2_vl"}, "is a qwen2_vl model"),
        ({"model_type": "llava", "text_config": {"model_type": "gemma2"}}, "with gemma2 for text"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "no code of its own is run"),
    ],
)
def test_a_model_that_is_not_supported_is_refused_by_name(settings, message, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(settings))
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match=message):
        TokenEncoder(ExtractConfig(model=str(tmp_path)))
    assert not (tmp_path / "ran").exists()
