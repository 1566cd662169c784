import pytest

from paragen_core.text.nonsense import is_senseless


@pytest.mark.parametrize(
    "sentence",
    [
        "There are leaves on the leaves.",
        "He has a large hat on his hat.",
        "The water is foamy and foamy.",
        "There are two black dog dogs.",
        "It is a snow covered snow field.",
        "He is wearing a brown shirt and a khaki shirt.",
        "He is wearing a brown t-shirt and a khaki t-shirt.",
        "She is wearing a black shirt and a black tennis racket.",
        "He is wearing a orange shirt.",
        "There is an red bus.",
    ],
)
def test_a_slip_is_found(sentence):
    assert is_senseless(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "A red bus is passing a blue bus.",
        "One sheep is next to another sheep.",
        "A baseball player is swinging a baseball bat.",
        "She is wearing a kimono and holding a tennis racket.",
        "He is wearing a hat and his board is blue.",
        "The man is wearing a red shirt and the boy is wearing a blue shirt.",
        "A crowd grows more and more.",
        'The sign says "a apple, tall and tall".',
        "A European man has an umbrella and a uniform for an hour.",
        "He is wearing a t-shirt.",
        "Two cows stand side by side.",
        "The brush has vitamin A in it.",
        "",
    ],
)
def test_plain_english_passes(sentence):
    assert not is_senseless(sentence)
