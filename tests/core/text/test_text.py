import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paragen_core.text.sentences import split_sentences, to_prose
from paragen_core.text.vocabulary import UNK, Vocabulary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A cat and a dog.The dog sits.", "a cat and a dog | the dog sits"),
        ("there is a dog. it sits", "there is a dog | it sits"),
        ("It is a t.v. on a stand.", "it is a t.v. on a stand"),
        ("There is a t.v. The room is dark.", "there is a t.v. | the room is dark"),
        ("It is 3.5 inches wide. It costs $1,000.", "it is 3.5 inches wide | it costs $ 1,000"),
        ("Mr. Lee waves. Dr. Ng does not.", "mr. lee waves | dr. ng does not"),
        ("We wait... and wait... Then it comes.", "we wait ... and wait ... | then it comes"),
        ("It says no. It is No. 5.", "it says no | it is no. 5"),
        ('It says "Stop." A car waits!', 'it says " stop " | a car waits !'),
        ("One\r\ntwo\u2028three.\x0bFour", "one two three | four"),
        ("The man\u2019s café is \u201cnice\u201d. 😍", "the man's café is \u201c nice \u201d 😍"),
        ("Cafe\u0301 au lait", "café au lait"),
        ("Two dogs..They run", "two dogs | they run"),
        ("John F. Kennedy drives a U.S. Army truck.", "john f. kennedy drives a u.s. army truck"),
        ("It shows a B. The B is red.", "it shows a b | the b is red"),
        ('He said "Stop!" and left.', 'he said " stop ! " and left'),
        ("A court.Net is white, says bbc.com", "a court | net is white , says bbc.com"),
        ("", ""),
    ],
)
def test_sentences_are_split_as_a_reader_would(text, expected):
    assert " | ".join(" ".join(sentence) for sentence in split_sentences(text)) == expected


@given(st.text() | st.text("aAbB.tvMr 35!?\"'\n…é"))
def test_no_letter_is_lost_and_no_sentence_is_empty(text):
    def letters(string):
        return [c for c in string.casefold() if c.isalnum()]

    sentences = split_sentences(text)
    assert letters("".join(map("".join, sentences))) == letters(unicodedata.normalize("NFC", text))
    assert all(sentences)


@pytest.mark.parametrize(
    "text",
    [
        "A man's hat, red and blue, lies here. I think I'm right!",
        'The sign says "stop" (twice). Is it 50% off, or $3.50?',
        "There is a t.v.",
    ],
)
def test_tokens_read_as_prose_again(text):
    assert to_prose(split_sentences(text)) == text


def test_the_vocabulary_ignores_order_and_rare_words():
    sentences = [["b", "a", "rare"], ["a", "b", "c"], ["c", "c"]]
    vocabulary = Vocabulary.count(sentences, min_count=2)
    assert vocabulary.tokens[4:] == Vocabulary.count(sentences[::-1], 2).tokens[4:] == ["c", "a", "b"]
    assert vocabulary.encode(["rare", "c"]) == [UNK, 4]
    assert Vocabulary.count(sentences, 1, max_size=1).tokens[4:] == ["c"]
