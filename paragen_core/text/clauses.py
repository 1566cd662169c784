"""English sentences that are simple enough to be taken apart safely."""

import re
from dataclasses import dataclass

from paragen_core.text.things import noun_phrases
from paragen_core.text.word_classes import listed, words_of

# No quotes, brackets or inner stops.
_SIMPLE = re.compile(r"(?=[A-Z][\w' ,-]*\w\.$)(.+?) (is|are|has|have) (.+)\.")
_OPENS_ANOTHER = listed("is are has have that which who where while whose when because but as")
_DENIES = listed("no not nobody nothing never")
PRONOUNS = frozenset(("He", "She", "It", "They"))


@dataclass(frozen=True)
class Clause:
    subject: str
    """A pronoun, a noun phrase with nothing after its noun, or "There"."""
    verb: str
    rest: str

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}"

    @property
    def predicate(self) -> str:
        return f"{self.verb} {self.rest}"

    @property
    def is_listing(self) -> bool:
        return "," in self.rest or " and " in self.rest

    @property
    def action(self) -> str | None:
        """As "holding" in "is holding a kite"."""
        first = self.rest.split()[0]
        return first if self.verb in ("is", "are") and first.endswith("ing") else None


def is_one_phrase(text: str) -> bool:
    words = words_of(text)
    return next(noun_phrases(words)) == (0, len(words))


def clause_of(sentence: str) -> Clause | None:
    """None for a sentence that has more than one clause, or denies something."""
    if not (found := _SIMPLE.fullmatch(sentence)):
        return None
    clause = Clause(*found.groups())
    is_bare = clause.subject in PRONOUNS | {"There"} or is_one_phrase(clause.subject)
    is_alone = _OPENS_ANOTHER.isdisjoint(word.text for word in words_of(clause.rest))
    return clause if is_bare and is_alone and _DENIES.isdisjoint(sentence.lower()[:-1].split()) else None
