"""Steering words by what is expected of the image, and the images that texts borrow."""

from dataclasses import replace

import pytest
import torch
from samples import CPU, FEATURES, VOCABULARY, WORDS, toy_examples, toy_model

from paragen_core.composing.expectations import Expectations
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.decoding.steering import steering
from paragen_core.families.recurrent.decoding.writer import RecurrentWriter
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.families.recurrent.training import borrowing
from paragen_core.text.vocabulary import SPECIAL_TOKENS

THE, CANAL, DUNE = 4, 5, 6


def regions(kind):
    return {"features": torch.eye(FEATURES)[kind].repeat(2, 1).half(), "boxes": torch.zeros(2, 4)}


@pytest.fixture
def expectations():
    kinds = [0, 1] * 20
    return Expectations.fit((regions(k)["features"] for k in kinds), [[THE, CANAL + k] for k in kinds])


@pytest.fixture
def subjects():
    return [replace(one, encoded=regions(kind)) for kind, one in enumerate(toy_examples(2)[0])]


def test_the_words_of_like_images_gain_and_those_of_others_lose(expectations, subjects):
    canal, desert = steering(expectations, subjects, WORDS)
    assert canal[CANAL] > 0.5 > -2 > canal[DUNE]
    assert desert[DUNE] > 0.5 > -2 > desert[CANAL]
    assert canal[[THE, *range(len(SPECIAL_TOKENS))]].abs().max() < 1e-4


@pytest.mark.parametrize("preset", ["coherent-plus", "reviews"])
def test_a_word_gains_until_it_is_said_and_loses_for_good(preset):
    model = toy_model(preset, "train.model.coupling.coherence=false")
    images = Images.stack(toy_examples(3)[0], CPU)
    config = DecodingConfig(max_sentences=3, max_words=1, stop_threshold=1, rating_contrast=0.5)
    plain, wanted, gains = decode(model, images, config), [4, 5, 6], torch.zeros(3, WORDS)
    gains[range(3), wanted] = 1000
    assert decode(model, images, config, gains) == [[[w], *p[1:]] for w, p in zip(wanted, plain, strict=True)]
    assert gains.sum() == 3000
    losses = torch.full((3, WORDS), -1000.0).index_put(
        (torch.arange(3), torch.tensor(wanted)), torch.zeros(())
    )
    assert decode(model, images, config, losses) == [[[word]] * 3 for word in wanted]


def test_a_loss_for_every_word_ends_no_sentence_early():
    model, images = toy_model("coherent"), Images.stack(toy_examples(5)[0], CPU)
    gains, config = torch.zeros(5, WORDS), DecodingConfig(max_words=8)
    gains[:, len(SPECIAL_TOKENS) :] = -16
    assert decode(model, images, config, gains) == decode(model, images, config)


def test_a_writer_steers_each_image_by_its_own_expectations(expectations, subjects, tmp_path):
    config = DecodingConfig(max_sentences=1, max_words=1, steering=1000.0)
    writer = RecurrentWriter(toy_model("coherent"), VOCABULARY, config, expectations=expectations)
    loaded = RecurrentWriter.load(tmp_path, writer.save(tmp_path), None)
    assert list(loaded.write(subjects)) == [f"W{CANAL}.", f"W{DUNE}."]


@pytest.mark.parametrize("most", [20_000, 50])
def test_a_text_borrows_from_images_with_texts_like_it(most, monkeypatch):
    monkeypatch.setattr(borrowing, "_MOST_CANDIDATES", most)
    kinds = [0] * 70 + [1] * 70
    features = {str(n): regions(kind) | {"boxes": torch.tensor(kind)} for n, kind in enumerate(kinds)}
    borrowed = borrowing.BorrowedImages([[kind] for kind in [*kinds, 1, 0]], list(features), features)
    for seed in range(10):
        assert [borrowed.regions(text, (seed,))["boxes"] for text in (140, 141)] == [1, 0]
