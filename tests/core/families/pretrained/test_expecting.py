"""What training expects of an image, on made-up encodings of canals and deserts."""

from types import SimpleNamespace

import pytest
import torch
from scripted_checker import Scripted, chosen

from paragen_core.composing.expectations import Expectations
from paragen_core.families.pretrained.drafts import Outlook
from paragen_core.families.pretrained.expecting import Expected

WORDS = ["a", "gondola", "canal", "camel", "dune", "red", "oar", "unseen"]
CHAT = SimpleNamespace(
    vocabulary_size=len(WORDS),
    word=WORDS.__getitem__,
    answer=lambda word: [WORDS.index(word if word in WORDS else "unseen")],
)


def picture(kind, seed):
    noise = torch.randn(4, 16, generator=torch.Generator().manual_seed(seed))
    return torch.eye(16)[kind] + 0.1 * noise


@pytest.fixture(scope="module")
def expectations():
    answers = [[0, 3, 4] if n % 2 else [0, 1, 2, 5] + [6] * (n == 0) for n in range(40)]
    return Expectations.fit((picture(n % 2, n) for n in range(40)), answers)


@pytest.fixture
def canal(expectations):
    return Expected.of(picture(0, 99), expectations, CHAT, 1)


def test_a_new_image_is_expected_to_have_the_words_of_those_like_it(canal):
    assert canal.chance[:6].tolist() == pytest.approx([1, 1, 1, 0, 0, 1], abs=0.15)
    assert canal.evidence(["gondola"]) > 0 > canal.evidence(["camel"])
    assert canal.gain([1]) > 0 > canal.gain([3])
    a, gondola, camel = canal.steering([0, 1, 3])
    assert camel < a == pytest.approx(0, abs=1e-3)
    assert gondola > 1


def test_a_word_of_one_text_is_not_kept_and_counts_neither_way(expectations, canal):
    assert WORDS.index("oar") not in expectations.tokens
    assert canal.evidence(["oar"]) == canal.gain([6]) == 0


def test_no_colour_is_favoured_for_being_usual_in_such_images(expectations, canal):
    assert canal.steering([5]) == Expected.of(picture(1, 99), expectations, CHAT, 1).steering([5])


def test_only_doubtful_things_are_asked_about(canal):
    checker = Scripted()
    texts = ["A camel is by a bridge.", "A gondola has an oar.", "A gondola floats."]
    assert chosen(texts, checker=checker, expected=canal) == "A gondola floats."
    assert [q for q in checker.asked if "true" not in q] == [
        "Is there an oar in the image? Answer yes or no."
    ]


def test_with_little_trust_an_unexpected_thing_that_the_checker_sees_is_written(expectations):
    texts = ["A gondola floats.", "A camel stands."]
    trusted, doubted = (Expected.of(picture(1, 99), expectations, CHAT, trust) for trust in (1, 0.1))
    assert chosen(texts, checker=Scripted(), expected=trusted) == "A camel stands."
    assert chosen(texts, checker=Scripted(), expected=doubted) == "A gondola floats."
    assert doubted.gain([1]) == pytest.approx(trusted.gain([1]) / 10)
    assert doubted.steering([1, 3]) == pytest.approx(trusted.steering([1, 3]) / 10)


def test_they_are_saved_whole(expectations, tmp_path):
    assert Expectations.load(tmp_path) is None
    expectations.save(tmp_path)
    torch.testing.assert_close(vars(Expectations.load(tmp_path)), vars(expectations), rtol=0, atol=0)


@pytest.mark.parametrize("size", [70, 5000])
def test_the_outlook_is_the_likeliest_tokens_that_are_allowed(size):
    logits = torch.randn(3, size, generator=torch.Generator().manual_seed(0))
    top = logits.topk(21).indices
    assert Outlook.of(logits, [int(top[0, 0])])[0].tokens == top[0, 1:].tolist()
