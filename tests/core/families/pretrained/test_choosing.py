"""Which candidate becomes the next sentence, by a scripted checker."""

from types import SimpleNamespace

import numpy as np
import pytest
from scripted_checker import Scripted, chosen

from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafting import Drafter
from paragen_core.families.pretrained.drafts import Candidate, Draft, Outlook
from paragen_core.families.pretrained.prose import has_markdown, joined, with_stop


@pytest.mark.parametrize(
    ("false", "true"),
    [
        ("A gondola is under a bridge.", "A gondola is on a canal."),
        ("The gondola is red.", "The gondola is black."),
        ("There are two pigeons.", "There are three pigeons."),
    ],
)
def test_a_thing_colour_or_count_that_the_image_lacks_is_refused(false, true):
    assert chosen([false, true]) == false
    assert chosen([false, true], checker=Scripted()) == true
    assert chosen([false], checker=Scripted()) is None


def test_no_more_is_asked_than_it_takes():
    checker = Scripted()
    chosen(["There is a canal.", "There are two pigeons."], checker=checker)
    assert checker.asked == [
        "Is there a canal in the image? Answer yes or no.",
        "Is it true that there is a canal? Answer yes or no.",
    ]


def test_a_sentence_whose_things_are_all_there_yields_if_it_is_doubted_as_a_whole():
    texts = ["A gondola sinks in a canal.", "A gondola floats on a canal."]
    assert chosen(texts, checker=Scripted(), gap=0.1) == texts[0]
    assert chosen(texts, checker=Scripted(doubted=texts[:1]), gap=0.1) == texts[1]
    unweighed = Scripted(doubted=texts[:1])
    assert chosen(texts, checker=unweighed, gap=0.1, caution=0, most_doubt=1) == texts[0]
    assert not [question for question in unweighed.asked if "true" in question]


@pytest.mark.parametrize(("words", "most_doubt", "passes"), [(25, 0.5, False), (25, 1, True), (5, 0.5, True)])
def test_doubt_ends_a_paragraph_but_not_at_its_start(words, most_doubt, passes):
    texts, earlier = ["The gondola sinks."], ["We " + "go " * words + "home."]
    assert bool(chosen(texts, earlier, Scripted(doubted=texts), most_doubt=most_doubt)) == passes


def test_even_a_strict_threshold_is_put_to_the_checker():
    assert chosen(["There is a canal."], checker=Scripted(), least_belief={"thing": 0.995})


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("There are trees by the road.", False),
        ("A man is riding a horse.", False),
        ("The trees are in the middle of the image.", False),
        ("The trees are very large.", False),
        ("There is another man by the road.", True),
        ("One man is riding a horse.", True),
        ("The trees are bare.", True),
    ],
)
def test_padding_is_refused(sentence, passes):
    earlier = ["A man is walking.", "There are trees behind him."]
    assert bool(chosen([sentence], earlier)) == passes
    assert chosen([sentence], earlier, unpadded=False) == sentence


def test_a_senseless_sentence_yields():
    texts = ["The pier has a pier.", "The pier has a lamp."]
    assert [chosen(texts, gap=5), chosen(texts, gap=5, sensible=False)] == texts[::-1]


def test_after_refusals_a_sentence_begins_otherwise():
    chat = SimpleNamespace(text=lambda ids: ["He", "There"][ids[0]])
    draft, begun = Draft(0, None, None, Outlook([0, 1], np.log([0.7, 0.3]))), []
    for _ in range(3):
        candidate = Candidate(draft, 1, 0, draft.outlook)
        Drafter(SimpleNamespace(chat=chat), ChoosingConfig(), None, [0])._add_token(candidate)
        draft.refuse([candidate])
        begun.append(candidate.text)
    assert begun == ["He", "He", "There"]


@pytest.mark.parametrize(
    "fault",
    [
        "The gondola is black.",
        "The gondola is red.",
        "Pigeons sit on the.",
        "A boat lies on a canal.",
        "The red hat is white.",
    ],
)
def test_a_sentence_that_restates_contradicts_breaks_off_or_repeats_is_refused(fault):
    assert chosen([fault, "Pigeons fly."], ["A black gondola lies on a canal."]) == "Pigeons fly."


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("The trees are tall and green.", False),
        ("He is wearing a white shirt.", False),
        ("The man has a striped black shirt.", False),
        ("The man in the blue shirt is smiling.", True),
        ("A woman is wearing a red shirt.", True),
        ("The other man has a red shirt.", True),
    ],
)
def test_a_thing_gets_its_colours_once(sentence, passes):
    earlier = ["A man is wearing a blue shirt.", "There are green trees."]
    assert bool(chosen([sentence], earlier)) == passes


def test_a_denial_cannot_be_checked_and_so_is_refused():
    assert chosen(["There are no clouds.", "There is a canal."], checker=Scripted()) == "There is a canal."


def test_a_thing_that_was_refused_is_avoided_from_then_on():
    chosen(["A red gondola is under a bridge."], checker=Scripted(), avoided=(avoided := set()))
    assert avoided == {"bridge"}


@pytest.mark.parametrize(("begun", "written"), [("A", "A jacket"), ("A t-", "A t-shirt")])
def test_a_word_is_avoided_whole_and_not_as_part_of_another(begun, written):
    words = ["shirt", "jacket"]
    chat = SimpleNamespace(
        word=words.__getitem__, text=lambda ids: f"{begun} {words[ids[0]]}".replace("- ", "-")
    )
    outlook = Outlook([0, 1], np.log([0.9, 0.1]))
    candidate = Candidate(Draft(0, None, None, outlook, avoided={"shirt"}), 1, 0, outlook, text=begun)
    Drafter(SimpleNamespace(chat=chat), ChoosingConfig(), None, [0])._add_token(candidate)
    assert candidate.text == written


def test_sentences_end_and_join_as_their_script_has_it():
    assert joined([with_stop("一只猫在睡觉"), with_stop("它是黑色的。")]) == "一只猫在睡觉。它是黑色的。"
    assert joined([with_stop("Ein Hund,"), with_stop('He said "Stop!"')]) == 'Ein Hund. He said "Stop!"'


@pytest.mark.parametrize(
    ("sentence", "is_markdown"),
    [
        ("**Image Description:** A bus.", True),
        ("### Image", True),
        ("These are the objects: 1.", True),
        ("- A kettle.", True),
        ("He wears the number 15.", False),
        ("A 4*4 - the #1 car - is red.", False),
    ],
)
def test_headings_and_lists_are_told_from_prose(sentence, is_markdown):
    assert has_markdown(sentence) == is_markdown
