"""Joining short English sentences, so that a paragraph does not read as a list. No claim is added or lost."""

import re
from collections.abc import Sequence

from paragen_core.text.clauses import PRONOUNS, Clause, clause_of, is_one_phrase
from paragen_core.text.things import noun_phrases
from paragen_core.text.word_classes import Kind, listed, words_of

_MOST_WORDS = 22
_BESIDE = "behind|next to|in front of|above|below|beside|near|around|outside|under|on top of"
_PLACED = re.compile(rf"(?P<things>.+?) (?P<place>(?:{_BESIDE}|on|in) (?:the|him|her|them)\b.*)")
_BY_A_LANDMARK = re.compile(rf"(?:{_BESIDE}) (?:him|her|them|the (?P<landmark>[\w ]+))")
_PEOPLE = listed(
    "person man woman boy girl child kid baby lady guy couple player batter catcher umpire skier "
    "snowboarder skateboarder surfer rider worker"
)
_STOP_AFTER_A_QUOTED_ONE = re.compile(r"(?<=[.!?][\"”])\.$")


def flowing(sentences: Sequence[str]) -> list[str]:
    """Neighbours are joined in pairs, where they share a thing, a subject or their "There is"."""
    waiting = [_STOP_AFTER_A_QUOTED_ONE.sub("", sentence) for sentence in sentences]
    done: list[str] = []
    while waiting:
        sentence = waiting.pop(0)
        if waiting and (both := _as_one(sentence, waiting[0])):
            sentence, waiting = both, waiting[1:]
        elif done:
            sentence = _place_first(sentence, done[-1]) or sentence
        done.append(sentence)
    return done


def _as_one(first: str, second: str) -> str | None:
    one, other = clause_of(first), clause_of(second)
    if not (one and other):
        return None
    both = _describing_the_last(one, other) or _sharing_a_subject(one, other) or _sharing_there(one, other)
    return f"{both}." if both and len(both.split()) <= _MOST_WORDS else None


def _points_back(subject: str, phrase: str) -> bool:
    """As "The bus" does to "a red bus"."""
    (article, *named), earlier = subject.lower().split(), phrase.lower().split()
    return article == "the" and named[-1:] == earlier[-1:] and set(named) <= set(earlier)


def _describing_the_last(one: Clause, other: Clause) -> str | None:
    """As in "She is holding a kite, which is flying high"."""
    words = words_of(one.rest)
    last = next((words[start:] for start, end in noun_phrases(words) if start < end == len(words)), None)
    if not last or not _points_back(other.subject, " ".join(word.text for word in last)):
        return None
    if last[0].kind is Kind.DETERMINER and last[0].text not in ("a", "an"):
        return None
    return f"{one}, {'who' if last[-1].stem in _PEOPLE else 'which'} {other.predicate}"


def _sharing_a_subject(one: Clause, other: Clause) -> str | None:
    """As in "He is wearing a hat and holding a kite"."""
    is_same = one.subject == other.subject in PRONOUNS or _points_back(other.subject, one.subject)
    if not is_same or one.is_listing or other.is_listing or (one.action and one.action == other.action):
        return None
    return f"{one} and {other.rest if one.action and other.action else other.predicate}"


def _sharing_there(one: Clause, other: Clause) -> str | None:
    """As in "There are trees and a fence behind the bear", or with a place for each."""
    if not one.subject == other.subject == "There" or one.is_listing or other.is_listing:
        return None
    first, second = _PLACED.fullmatch(one.rest), _PLACED.fullmatch(other.rest)
    if first and second and first["place"] == second["place"]:
        is_bare = is_one_phrase(first["things"]) and is_one_phrase(second["things"])
        return f"There {one.verb} {first['things']} and {other.rest}" if is_bare else None
    return f"{one}, and {other.rest}"


def _place_first(sentence: str, before: str) -> str | None:
    """As in "Behind the fence are trees", where the fence was just named."""
    clause = clause_of(sentence)
    found = _PLACED.fullmatch(clause.rest) if clause and clause.subject == "There" else None
    beside = _BY_A_LANDMARK.fullmatch(found["place"]) if found else None
    if not (clause and found and beside and is_one_phrase(found["things"])):
        return None
    landmark = beside["landmark"]
    is_known = not landmark or (is_one_phrase(landmark) and landmark in before)
    if not is_known or re.match(_BESIDE, before.lower()):
        return None
    return f"{beside[0][0].upper()}{beside[0][1:]} {clause.verb} {found['things']}."
