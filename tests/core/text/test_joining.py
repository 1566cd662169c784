import pytest

from paragen_core.text.joining import flowing
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.things import things_in

JOINED = {
    "A boy is on a bench. The bench is made of wood.": "A boy is on a bench, which is made of wood.",
    "A dog is next to a girl. The girl is smiling.": "A dog is next to a girl, who is smiling.",
    "She is holding a kite. She is running.": "She is holding a kite and running.",
    "A blue bus is on the road. The bus has a ladder.": "A blue bus is on the road and has a ladder.",
    "There are trees behind the bear. There is a pole behind the bear.": (
        "There are trees and a pole behind the bear."
    ),
    "There is a clock on the wall. There are cups on the desk.": (
        "There is a clock on the wall, and cups on the desk."
    ),
    "The fence is old. There are trees behind the fence.": "The fence is old. Behind the fence are trees.",
    'The sign says "Keep out.".': 'The sign says "Keep out."',
}


@pytest.mark.parametrize(("listed", "expected"), JOINED.items())
def test_neighbours_are_joined_and_name_the_same_things(listed, expected):
    assert " ".join(flowing(sentences_as_written(listed))) == expected
    before, after = (
        {thing.head for sentence in sentences_as_written(text) for thing in things_in(sentence)}
        for text in (listed, expected)
    )
    assert before == after


@pytest.mark.parametrize(
    "text",
    [
        "Some people are sitting. Some people are standing.",
        "A man is sitting. A man is standing.",
        "A red bus is parked. The blue bus is moving.",
        "The man on the left is sitting. The man is old.",
        "A man and a boy are sitting. The boy is smiling.",
        "There are no clouds in the sky. There is a kite in the sky.",
        "There is a cat on the bed. There is no dog.",
        "The sky is blue and the sea is calm. The sky is clear.",
        "He is wearing a hat. He is wearing a tie.",
        'There is a sign with "Stop" on it. There is a tree.',
        "The road is wet. There are trees behind the fence.",
        "A man is holding a photo of a dog. The man is smiling, " + "and smiling again, " * 5 + "all day.",
        "Ein Hund ist im Gras. Der Hund ist braun.",
    ],
)
def test_what_could_change_its_meaning_or_grow_clumsy_stays(text):
    assert " ".join(flowing(sentences_as_written(text))) == text
