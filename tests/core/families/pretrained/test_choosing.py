"""Which candidate becomes the next sentence, by a scripted checker."""

from types import SimpleNamespace

import numpy as np
import pytest
from scripted_checker import Scripted, chosen

from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.drafting import Drafter
from paragen_core.families.pretrained.drafts import Candidate, Draft, Outlook
from paragen_core.families.pretrained.prose import joined, with_stop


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
    assert checker.asked == ["Is there a canal in the image? Answer yes or no."]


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
