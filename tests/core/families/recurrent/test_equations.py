from dataclasses import replace

import plain
import pytest
import torch
from samples import CPU, FEATURES, WORDS, distinct_presets, toy_config, toy_examples, toy_model

from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.model import WordModelShape
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.equations import pooling
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.coupling import global_topic
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs, Sentences
from paragen_core.families.recurrent.equations.sentence_rnn import sentence_mask
from paragen_core.families.recurrent.equations.transfer import transfer
from paragen_core.families.recurrent.equations.word_rnn import WordRNN
from paragen_core.families.recurrent.kernels import word_loss
from paragen_core.families.recurrent.storage import load_model, save_model
from paragen_core.files import read_json, write_json
from paragen_core.text.vocabulary import END, UNK, Vocabulary

every_preset = pytest.mark.parametrize("preset", distinct_presets())
both_libraries = pytest.mark.usefixtures("either_library")


def terms(model, images, paragraphs, *limits):
    losses = model(Images.stack(images, CPU), Paragraphs.stack(paragraphs, *limits))
    return torch.stack([losses["sentence"], losses["word"]])


@every_preset
@both_libraries
@pytest.mark.parametrize("limits", [(None, None), (2, 3)])
def test_losses_and_gradients_equal_the_plain_loops(preset, limits, monkeypatch):
    monkeypatch.setattr(word_loss, "_LOGITS_AT_ONCE", 11 * WORDS)
    # Wider weights make the recurrence chaotic, and it then magnifies rounding a thousandfold.
    model, (images, paragraphs) = toy_model(preset, spread=0.4), toy_examples(6)
    ours = terms(model, images, paragraphs, *limits)
    expected = sum(
        torch.stack(plain.losses(model, *pair, *limits)) for pair in zip(images, paragraphs, strict=True)
    )
    torch.testing.assert_close(ours, expected, rtol=1e-4, atol=1e-3)
    # The VAE's encoder has no part in these terms; test_training covers it.
    names = {name: p for name, p in model.named_parameters() if not name.startswith("latent.encoder")}
    weights = torch.tensor([5.0, 0.7])
    gradients = [torch.autograd.grad(loss @ weights, list(names.values())) for loss in (ours, expected)]
    for name, got, wanted in zip(names, *gradients, strict=True):
        assert (got - wanted).norm() <= 1e-4 * wanted.norm(), name


@every_preset
@both_libraries
@pytest.mark.parametrize(
    "config",
    [
        DecodingConfig(max_words=8),
        DecodingConfig(max_sentences=3, max_words=4, stop_threshold=1.0, trigram_penalty=2.0),
        DecodingConfig(max_words=12, stop_threshold=0.9, trigram_penalty=0.5, repeat_penalty=0.7),
    ],
)
def test_decoding_equals_the_plain_loops(preset, config, monkeypatch):
    monkeypatch.setattr(pooling, "_VALUES_AT_ONCE", 15 * FEATURES)
    model, (images, _) = toy_model(preset), toy_examples(8)
    model.word_rnn.output.bias.data[END] += 1.5
    written = decode(model, Images.stack(images, CPU), config)
    assert written == [plain.decode(model, image, config) for image in images]
    assert len({str(paragraph) for paragraph in written}) > 1


@every_preset
def test_padding_and_batch_order_change_nothing(preset):
    model, (images, paragraphs) = toy_model(preset), toy_examples(7)
    together = terms(model, images, paragraphs)
    alone = sum(terms(model, [image], [text]) for image, text in zip(images, paragraphs, strict=True))
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(together, terms(model, images[::-1], paragraphs[::-1]))
    batch, config = Images.stack(images, CPU), DecodingConfig(max_words=6)
    noisy = replace(batch, features=batch.features.masked_fill(~batch.mask[:, :, None], 1e3))
    assert decode(model, noisy, config) == decode(model, Images.stack(images[::-1], CPU), config)[::-1]


def test_global_topic_weighs_real_topics_by_their_norms():
    topics = torch.tensor([[[3.0, 0.0], [0.0, 1.0], [9.0, 9.0]]])
    assert global_topic(topics, torch.tensor([[True, True, False]])).tolist() == [[2.25, 0.25]]


def test_only_the_ratio_of_alpha_to_beta_matters():
    def loss(alpha, beta):
        model = toy_model("coherent", f"train.model.coupling={{alpha: {alpha}, beta: {beta}}}")
        return terms(model, *toy_examples(4))[1]

    assert loss(1, 1.5) == loss(2, 3) != loss(1, 3)


@pytest.mark.parametrize(("preset", "depends"), [("coherent", True), ("coherent-nc", False)])
def test_the_second_sentence_depends_on_the_first_through_coherence_alone(preset, depends):
    model, images = toy_model(preset), Images.stack(toy_examples(1)[0], CPU)

    def state_after_second(first):
        paragraphs = Paragraphs.stack([[first, [7, 8]]])
        return model.read(images, paragraphs)[0].last_states[-1]

    assert torch.allclose(state_after_second([4, 5]), state_after_second([9, 6]), atol=1e-6) != depends


def test_the_last_sentence_is_labelled_a_stop_unless_the_paragraph_was_cut():
    paragraphs = Paragraphs.stack([[[4]], [[4], [5]], [[4], [5], [6]]], max_sentences=2)
    assert paragraphs.stops.tolist() == [[1, 0], [0, 1], [0, 0]]


def test_the_stopping_sentence_is_still_written():
    logits = torch.tensor([[-1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [-1.0, -1.0, -1.0]])
    assert sentence_mask(logits, 0.5).sum(dim=1).tolist() == [2, 1, 3]


def test_a_large_penalty_stops_repeated_trigrams():
    model, images = toy_model("coherent"), Images.stack(toy_examples(5)[0], CPU)

    def repeats(penalty):
        config = DecodingConfig(max_words=10, stop_threshold=1.0, trigram_penalty=penalty)
        groups = [
            [t for s in p for t in zip(s, s[1:], s[2:], strict=False)] for p in decode(model, images, config)
        ]
        return sum(len(group) - len(set(group)) for group in groups)

    assert repeats(1000.0) == 0 < repeats(0.0)


def test_words_that_the_source_lacks_start_from_unk():
    shape, source_words, words = (
        WordModelShape(hidden_size=4),
        Vocabulary(["a", "b"]),
        Vocabulary(["c", "a", "d"]),
    )
    source, target = WordRNN(shape, len(source_words)), WordRNN(shape, len(words))
    transfer(source.state_dict(), source_words, target, words)
    rows = [0, 1, 2, 3, UNK, 4, UNK]
    assert torch.equal(target.embedding.weight, source.embedding.weight[rows])
    assert torch.equal(target.output.bias, source.output.bias[rows])
    assert torch.equal(target.rnn.weight_hh_l1, source.rnn.weight_hh_l1)


def test_a_word_model_transferred_under_topics_predicts_what_it_did():
    shape, words = WordModelShape(hidden_size=4), Vocabulary(["a", "b"])
    source, target = WordRNN(shape, len(words)), WordRNN(shape, len(words), 0, True, 0.5)
    transfer(source.state_dict(), words, target, words)
    given = torch.zeros(1, 4), Sentences.stack([[4, 5, 4]]), torch.arange(1)
    torch.testing.assert_close(target.read(*given).states, source.read(*given).states)
    assert target.embedding.weight.square().mean().item() == pytest.approx(0.25)


@pytest.mark.parametrize("preset", ["recurrent-consensus", "regions-hierarchical", "image-flat"])
def test_topics_that_grow_cannot_drown_the_words(preset):
    model, examples = toy_model(preset), toy_examples(4)
    before = terms(model, *examples)
    for parameter in model.topic_projection.parameters():
        parameter.data *= 30
    torch.testing.assert_close(terms(model, *examples), before, rtol=1e-3, atol=0)


def test_a_model_stored_before_topics_were_scaled_keeps_them_free(tmp_path):
    model, examples = toy_model("recurrent-consensus", "train.model.topic_scale=null"), toy_examples(4)
    save_model(tmp_path, model, Vocabulary([f"w{i}" for i in range(WORDS - 4)]))
    stored = read_json(tmp_path / "architecture.json")
    del stored["model"]["topic_scale"]
    write_json(tmp_path / "architecture.json", stored)
    assert torch.equal(terms(load_model(tmp_path, CPU)[0], *examples), terms(model, *examples))


@every_preset
def test_saving_and_loading_changes_no_output(preset, tmp_path):
    model, examples = toy_model(preset), toy_examples(4)
    save_model(tmp_path, model, Vocabulary([f"w{i}" for i in range(WORDS - 4)]))
    assert torch.equal(terms(load_model(tmp_path, CPU)[0], *examples), terms(model, *examples))


@every_preset
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_losses_of_the_cpu(preset):
    model, (images, paragraphs) = toy_model(preset), toy_examples(6)
    expected = terms(model, images, paragraphs)
    losses = model.cuda().train()(Images.stack(images, torch.device("cuda")), Paragraphs.stack(paragraphs))
    sum(losses.values()).backward()
    torch.testing.assert_close(torch.stack(list(losses.values())).cpu(), expected, rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize("preset", ["coherent", "image-flat", "recurrent-consensus"])
def test_each_paragraphs_loss_can_be_scaled(preset):
    model, (images, paragraphs), scales = toy_model(preset), toy_examples(3), torch.tensor([0.5, -2.0, 0.0])
    scaled = model(Images.stack(images, CPU), Paragraphs.stack(paragraphs), scales)["word"]
    expected = sum(
        s * plain.losses(model, *pair)[1] for s, *pair in zip(scales, images, paragraphs, strict=True)
    )
    torch.testing.assert_close(scaled, expected, rtol=1e-4, atol=1e-3)
    got, wanted = (
        torch.autograd.grad(loss, model.word_rnn.embedding.weight)[0] for loss in (scaled, expected)
    )
    assert (got - wanted).norm() <= 1e-3 * wanted.norm()


@pytest.mark.parametrize("preset", ["coherent", "regions-hierarchical"])
def test_bfloat16_gives_nearly_the_gradient_of_float32(preset):
    def gradient(precision):
        torch.manual_seed(0)
        model = build_model(toy_config(preset).model, FEATURES, WORDS)
        model.word_rnn.precision = precision
        terms(model, *toy_examples(6)).sum().backward()
        return torch.cat([parameter.grad.flatten() for parameter in model.word_rnn.rnn.parameters()])

    exact = gradient(torch.float32)
    assert 0 < (gradient(torch.bfloat16) - exact).norm() < 0.02 * exact.norm()
