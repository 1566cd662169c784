"""The ways of writing, other than greedily until the model stops."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import plain
import pytest
import torch
from samples import CPU, WORDS, toy_examples, toy_model

from paragen_core.composing.claims import claim_of, faults
from paragen_core.composing.consensus import Consensus
from paragen_core.composing.length import favoured_length
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.concatenation import Phrase, beam_search, captions
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.decoding.imagining import imagine
from paragen_core.families.recurrent.decoding.template import template
from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.text.sentences import to_prose
from paragen_core.text.vocabulary import END, Vocabulary


def test_words_are_drawn_by_their_probabilities():
    model, (subject,) = toy_model("image-flat"), toy_examples(1)[0]
    config = DecodingConfig(max_sentences=1, max_words=1, temperature=2.0)
    drawn = Counter(p[0][0] for p in decode(model, Images.stack([subject], CPU).repeated(4000), config))
    expected = (plain.start(model, subject, [], 0, None).log_probabilities()[4:] / 2).softmax(dim=0)
    assert min(drawn) >= 4
    assert [drawn[word] / 4000 for word in range(4, WORDS)] == pytest.approx(expected.tolist(), abs=0.025)


@pytest.mark.parametrize("preset", ["coherent-vae", "image-flat"])
def test_a_draw_follows_from_the_seed_and_not_from_the_batch(preset):
    model, (subjects, _), config = toy_model(preset), toy_examples(5), DecodingConfig(temperature=1.0)
    together = decode(model, Images.stack(subjects, CPU), config)
    assert together == [decode(model, Images.stack([subject], CPU), config)[0] for subject in subjects]
    assert together != decode(model, Images.stack([subject.varied(1) for subject in subjects], CPU), config)


@pytest.mark.parametrize("preset", ["coherent-nc", "image-flat"])
def test_a_paragraph_ends_at_the_sentence_closest_to_the_target(preset):
    model, images = toy_model(preset), Images.stack(toy_examples(6)[0], CPU)
    lengths = [
        {
            sum(map(len, p))
            for p in decode(model, images, DecodingConfig(max_sentences=20, max_words=5, target_words=target))
        }
        for target in (7, 18)
    ]
    assert lengths[0] <= set(range(5, 10))
    assert lengths[1] <= set(range(16, 21))


@pytest.mark.parametrize("preset", ["reviews", "image-flat"])
def test_a_contrast_leans_away_from_the_opposite_rating(preset):
    model, (subjects, _) = toy_model(preset, "train.model.stars=true", spread=0.5), toy_examples(5)
    config = DecodingConfig(max_sentences=1, max_words=4, rating_contrast=1.5)

    def expected(subject):
        pair = [replace(subject, stars=stars) for stars in (subject.stars, 6 - subject.stars)]
        topics = [[] if model.config.flat else plain.topics_and_stops(model, one, 1)[0] for one in pair]
        (own, other), words = (
            (plain.start(model, *one, 0, None) for one in zip(pair, topics, strict=True)),
            [],
        )
        while len(words) < 4:
            scores = 2.5 * own.log_probabilities() - 1.5 * other.log_probabilities()
            word = max([END] * bool(words) + list(range(4, WORDS)), key=scores.__getitem__)
            if word == END:
                break
            words.append(word)
            own.feed(word)
            other.feed(word)
        return [words]

    images = Images.stack(subjects, CPU)
    assert decode(model, images, config) == list(map(expected, subjects))
    # Three stars are their own opposite.
    leaning, upright = (decode(model, images, DecodingConfig(rating_contrast=c)) for c in (1.5, 0))
    assert (leaning[2] == upright[2], leaning == upright) == (True, False)


def test_a_wider_spread_scales_z():
    model, images = toy_model("coherent-vae"), Images.stack(toy_examples(6)[0], CPU)
    usual, wide = (decode(model, images, DecodingConfig(latent_spread=spread)) for spread in (1, 4))
    model.latent.decoder.weight.data *= 4
    assert usual != wide == decode(model, images, DecodingConfig())


def test_the_favoured_length_is_a_peak_and_not_the_mean():
    assert favoured_length(["word " * n for n in [20] * 10 + [59, 60, 61] * 4]) == 60


def test_a_wide_beam_finds_the_likeliest_sentence():
    model, (subjects, _) = toy_model("sentence-concat"), toy_examples(3)

    def log_probability(subject, words):
        sentence, total = plain.start(model, subject, [], 0, None), 0
        for place, word in enumerate(words):
            allowed = [END] * bool(place) + list(range(4, WORDS))
            total += sentence.log_probabilities()[allowed].log_softmax(dim=0)[allowed.index(word)].item()
            sentence.feed(word)
        return total

    found = beam_search(model, Images.stack(subjects, CPU), max_words=2, beam=WORDS - 4)
    for subject, (words, score) in zip(subjects, found, strict=True):
        every = {
            pair: log_probability(subject, pair) for pair in product(range(4, WORDS), [END, *range(4, WORDS)])
        }
        assert (*words, END)[:2] == max(every, key=every.get)
        assert score == pytest.approx(max(every.values()), abs=1e-4)


def test_captions_are_strung_together_up_to_the_target_without_repeats():
    model, images = toy_model("sentence-concat"), Images.stack(toy_examples(4)[0], CPU)
    config = DecodingConfig(max_sentences=100, max_words=1, temperature=3.0, target_words=8)
    assert all(len(set(map(tuple, p))) < len(p) == 100 for p in captions(model, images, config))
    for paragraph in captions(model, images, config.model_copy(update={"repeat_penalty": 0.5})):
        assert len(set(map(tuple, paragraph))) == len(paragraph) == 8


def test_each_caption_is_begun_afresh_and_differs_only_by_the_penalties():
    model, images = toy_model("sentence-concat"), Images.stack(toy_examples(4)[0], CPU)
    config = DecodingConfig(method="afresh", max_sentences=3, max_words=4)
    firsts = decode(model, images, DecodingConfig(max_sentences=1, max_words=4))
    assert decode(model, images, config) == [3 * first for first in firsts]
    varied = decode(model, images, config.model_copy(update={"repeat_penalty": 1000.0}))
    assert all(len(set(map(tuple, paragraph))) == 3 for paragraph in varied)


def test_the_template_merges_a_word_only_where_its_boxes_overlap():
    left, right = torch.tensor([0, 0, 0.4, 1]), torch.tensor([0.6, 0, 1, 1])
    said = [
        ("a tall man", left),
        ("man riding a horse", left),
        ("a young man", right),
        ("green trees", right),
    ]
    vocabulary = Vocabulary.count([text.split() for text, _ in said], 1)
    phrases = [Phrase(vocabulary.encode(text.split()), -1, 1, box) for text, box in said]
    expected = "A tall man is riding a horse. There is a young man. There are green trees."
    assert to_prose(template(phrases, vocabulary)) == expected


def test_the_template_knows_a_noun_that_could_be_a_verb():
    words = ["two", "red", "crosses"]
    vocabulary = Vocabulary.count([words], 1)
    phrase = Phrase(vocabulary.encode(words), -1, 1, torch.tensor([0, 0, 1.0, 1]))
    assert to_prose(template([phrase], vocabulary)) == "There are red crosses."


def test_consensus_ranks_single_sentences_as_cider_does():
    rng = np.random.default_rng(0)
    words, shares = list("abcdefghijkl"), 1 / np.arange(1, 13)
    texts = [list(rng.choice(words, 6, p=shares / shares.sum())) for _ in range(120)]
    references, candidates, odds = texts[:100], texts[100:], rng.random(5)
    scorer = OverlapScorer([[" ".join(text)] for text in references])
    for near in np.arange(100).reshape(-1, 5):
        expected = [scorer([" ".join(text)] * 5, near)["cider_no_length"] @ odds for text in candidates]
        (chosen,) = Consensus(references).choose(candidates, near, odds, length=6, most=1)
        assert expected[chosen] > 0.97 * max(expected)


def test_consensus_covers_the_references_at_the_length_asked_for():
    dog, sky, cat = (
        text.split() for text in ("a dog runs on grass", "the sky is very blue", "one cat sleeps all day")
    )
    consensus = Consensus([dog + sky, dog, sky + dog, cat, cat])
    candidates = [cat, [*dog[:4], "sand"], dog, sky]
    assert sorted(consensus.choose(candidates, np.arange(3), np.ones(3), length=12, most=9)) == [2, 3]
    assert consensus.choose(candidates, np.array([3]), np.ones(1), length=5, most=9) == [0]


def claims(*sentences):
    return [claim_of(tuple(sentence.split())) for sentence in sentences]


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("there are trees in the background", "there is a tree in the background", True),
        ("the court is green", "the tennis court is green with white lines", True),
        ("the sky is blue", "the sky is very cloudy", True),
        ("he is wearing a white shirt and shorts", "the man is wearing a blue shirt", True),
        ("the dog is black", "the dog is jumping in the air", False),
        ("a man is on a green court", "the man is wearing a blue shirt", False),
    ],
)
def test_sentences_that_repeat_or_contradict_each_other_clash(first, second, clash):
    found = faults(claims(first, second), [])
    assert found[0, 1] == found[1, 0] == clash


def test_things_that_similar_paragraphs_never_name_together_are_doubted():
    known = claims("the dogs are wearing collars", "a man has a shirt")
    said = claims("the dog has a collar", "the dog is wearing a shirt", "the cat is brown")
    assert faults(said, known).diagonal().tolist() == [False, True, True]


@pytest.mark.parametrize("fault", [(0, 1), (1, 1)])
def test_consensus_avoids_a_fault_unless_nothing_comes_close(fault):
    dog, sky, sun = (
        text.split() for text in ("a dog runs on grass", "the sky is very blue", "sun shines all day long")
    )
    consensus, marked = Consensus([dog, sky, sun]), np.zeros((3, 3), bool)
    marked[fault] = marked[fault[::-1]] = True

    def chosen(odds_of_sky, faults):
        odds = np.array([3, odds_of_sky, 1])
        return sorted(consensus.choose([dog, sky, sun], np.arange(3), odds, 15, 2, faults))

    assert (chosen(1.1, None), chosen(1.1, marked), chosen(2.5, marked)) == ([0, 1], [0, 2], [0, 1])


def test_a_text_without_an_image_is_imagined_like_those_that_share_its_words():
    texts = [["dog", "the"], ["car", "the"]] * 20 + [["dog"], ["car", "unheard"]]
    imagined = imagine(texts, torch.tensor([[1.0, 0.0], [0.0, 1.0]] * 20))
    torch.testing.assert_close(imagined[-2:], torch.eye(2), atol=0.05, rtol=0)


def test_a_texts_own_image_has_no_part_in_what_is_imagined_for_it():
    texts, seen = [["dog"], ["car"]] * 20, torch.tensor([[1.0], [-1.0]] * 20)
    changed = seen.clone()
    changed[0] = 9
    assert imagine(texts, changed)[0].item() == pytest.approx(imagine(texts, seen)[0].item(), abs=0.01)
    assert imagine(texts, changed)[2].item() > 1.2
