import pytest
from hypothesis import given
from hypothesis import strategies as st

from paragen_core.text.faults import contradicts, is_broken, restates
from paragen_core.text.things import things_in


def said(sentence):
    return [" ".join(map(str, filter(None, (t.count, *t.colours, t.name)))) for t in things_in(sentence)]


@pytest.mark.parametrize(
    ("sentence", "things"),
    [
        ("Two red and white buses are in the background of the picture.", ["2 red white bus"]),
        ("The sky is light blue and the grass is green.", ["blue sky", "green grass"]),
        ("The wall behind the tub is grey.", ["gray wall", "tub"]),
        ("A man rides a horse on a tennis court.", ["man", "horse", "tennis court"]),
        ("A teddy bear sits by the sink, with no clouds.", ["teddy bear", "sink"]),
        ("The woman's gloves are black in color.", ["woman", "black glove"]),
        ("He holds a kite that is pink.", ["pink kite"]),
        ("An orange lies by an orange cone.", ["orange", "orange cone"]),
        ("A black and white photo of three theodolites.", ["3 theodolite"]),
        ("In the kitchen, the wall is white.", ["kitchen", "white wall"]),
        ("", []),
    ],
)
def test_a_sentence_names_things_with_their_colours_and_counts(sentence, things):
    assert said(sentence) == things


@pytest.mark.parametrize(
    "sentence",
    [
        "The a is white.",
        "The and a on.",
        "A blue.",
        "He holds a white white plate.",
        "He is holding the white.",
    ],
)
def test_rubbish_is_broken(sentence):
    assert is_broken(sentence)


@pytest.mark.parametrize(
    "sentence", ["He has a hat on.", "The sea is a blue.", "She peels an orange.", "Clouds."]
)
def test_plain_sentences_are_whole(sentence):
    assert not is_broken(sentence)


@pytest.mark.parametrize(
    ("earlier", "sentence", "restating", "contradicting"),
    [
        (["There is a white plate with food on it."], "The plate is white.", True, False),
        (["A man sits on a bench."], "He is sitting on the bench.", True, False),
        (["The sky is blue."], "The sky is blue, with clouds.", False, False),
        (["A man is holding a knife."], "A woman is holding a knife.", False, False),
        (["A red bus is parked."], "The bus is blue.", False, True),
        (["A red bus is parked."], "The bus is red and white.", False, False),
        (["A red bus is parked."], "A blue bus is behind it.", False, False),
        (["A red bus is parked.", "A bus passes."], "The bus is blue.", False, False),
        (["A red bus is parked."], "The bus on the left is blue.", False, False),
        (["Two zebras graze."], "The three zebras are striped.", False, True),
        (["A man is wearing a blue shirt."], "The man is wearing a red shirt.", False, True),
        (["A man is wearing a blue shirt."], "A woman is wearing a red shirt.", False, False),
    ],
)
def test_a_sentence_is_compared_with_the_earlier_ones(earlier, sentence, restating, contradicting):
    assert (restates(sentence, earlier), contradicts(sentence, earlier)) == (restating, contradicting)


PIECES = (
    "a the no is are and , . - 's red light orange blue-gray two 3 bus bus's wearing he that rides 😀 犬 _"
)


@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=9).map(" ".join))
def test_any_text_is_broken_or_restates_itself(text):
    assert all(thing.name for thing in things_in(text))
    assert is_broken(text) or restates(text, [text])
    assert not contradicts(text, [])
