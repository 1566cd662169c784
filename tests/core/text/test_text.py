# ruff: noqa: RUF001
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paragen_core.text.english import is_english
from paragen_core.text.sentences import sentences_as_written, split_sentences, to_prose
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("一只狗在草地上跑。天空很蓝！球呢？", "一只 狗 在 草地 上 跑 | 天空 很 蓝 ！ | 球 呢 ？"),
        ("犬が3匹います。猫は、寝る。", "犬 が 3 匹 い ます | 猫 は 、 寝る"),
        ("كَلْبٌ يركض، مسرعًا؟ نعم.", "كَلْبٌ يركض ، مسرعًا ؟ | نعم"),
        ("כֶּלֶב רָץ. חתול.", "כֶּלֶב רָץ | חתול"),
        ("कुत्ता दौड़ता है। बिल्ली सोती है।", "कुत्ता दौड़ता है । | बिल्ली सोती है ।"),
        ("สุนัขวิ่ง แมวนอน", "สุนัข วิ่ง | แมว นอน"),
        ("Da ist Obst, z. B. Äpfel. Es ist ca. 3 m weg.", "da ist obst , z. b. äpfel | es ist ca. 3 m weg"),
        (
            "Am 3. Mai gab es u. a. Tee usw. Der Rest fehlt.",
            "am 3. mai gab es u. a. tee usw. | der rest fehlt",
        ),
        ("Er ruft „Halt“ und geht.", "er ruft „ halt “ und geht"),
        ("Ci sono i cani a casa.", "ci sono i cani a casa"),
        ("¿Dónde está? ¡Aquí!", "¿ dónde está ? | ¡ aquí !"),
        ("The kids' toys fit a 3.5-inch box.", "the kids' toys fit a 3.5-inch box"),
        ("It says 'dogs' at 10:30.", "it says ' dogs ' at 10:30"),
    ],
)
def test_any_script_is_split_as_its_readers_would_and_comes_back(text, expected):
    sentences = split_sentences(text)
    assert " | ".join(map(" ".join, sentences)) == unicodedata.normalize("NFC", expected)
    assert Vocabulary.of_texts([text], 1).prose(sentences) == unicodedata.normalize("NFC", text)
    assert list(map(split_sentences, sentences_as_written(text))) == [[s] for s in sentences]


def test_a_stored_vocabulary_keeps_the_rules_that_it_was_counted_with(tmp_path):
    text = "Ci sono i cani di Roma, 3.5-inch."
    (tmp_path / "old").mkdir()
    (tmp_path / "old/vocabulary.json").write_text('["ci"]')
    Vocabulary.load(tmp_path / "old").save(tmp_path / "copy")
    Vocabulary.of_texts([text], 1).save(tmp_path / "new")
    written = [(v := Vocabulary.load(tmp_path / name)).prose(v.split(text)) for name in ("copy", "new")]
    assert written == ["Ci sono I cani di roma, 3.5 - inch.", text]


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (["A dog runs on the grass.", "The sign says 北京."], True),
        (["red dress, blue hat", "oak tray, hand made"], True),
        (["A red boat lies in a harbour.", "A bus waits at a stop."], True),
        (["Ein Hund läuft über die Wiese.", "Zwei Tassen stehen auf dem Tisch."], False),
        (["Un cane corre sul prato con i bambini."], False),
        (["Er is een hond in het park die met een bal speelt."], False),
        (["一只狗在草地上跑。"], False),
    ],
)
def test_english_is_told_from_other_languages(texts, english):
    assert is_english(texts) == english
