"""Krause's Template baseline (section 5.1): region phrases become a graph, and the graph a paragraph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from torch import Tensor

from paragen_core.families.recurrent.decoding.concatenation import Phrase
from paragen_core.families.recurrent.encoder.regions import overlaps
from paragen_core.text.sentences import Sentence
from paragen_core.text.tagging import ADJECTIVE, NOUN, tag
from paragen_core.text.vocabulary import Vocabulary

_NODES = 25
_SKIPPED = {"a", "an", "the", "is", "are", "and", "there"}
_AS_NOUN = {"VB": "NN", "VBP": "NN", "VBZ": "NNS"}


@dataclass(eq=False)
class _Node:
    """A thing, a quality of a thing, or a relation between two things."""

    text: str
    about: tuple["_Node", ...]
    boxes: list[Tensor] = field(default_factory=list)
    score: float = 0.0
    plural: bool = False


def _phrase_tags(words: Sentence) -> list[str]:
    """The tagger goes by single words, so it takes the crosses of "two red crosses" for a verb."""
    tags = tag(words)
    return [
        _AS_NOUN.get(part, part) if before.startswith((ADJECTIVE, "CD", "DT")) else part
        for before, part in zip(["", *tags], tags, strict=False)
    ]


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[_Node] = []

    def mention(self, text: str, phrase: Phrase, *about: _Node) -> _Node:
        """The same word about overlapping boxes is the same node."""
        same = (node for node in self.nodes if (node.text, node.about) == (text, about))
        node = next((n for n in same if any(overlaps(b[None], phrase.box[None]) for b in n.boxes)), None)
        if node is None:
            self.nodes.append(node := _Node(text, about))
        node.boxes.append(phrase.box)
        node.score += phrase.confidence * math.exp(phrase.log_probability / len(phrase.words))
        return node

    def add(self, phrase: Phrase, words: Sentence) -> None:
        subject, qualities, relation = None, list[str](), list[str]()
        for is_noun, run in groupby(
            zip(words, _phrase_tags(words), strict=True), lambda pair: pair[1].startswith(NOUN)
        ):
            tagged = [(word, part) for word, part in run if word not in _SKIPPED and word[0].isalnum()]
            if not is_noun:
                qualities = [word for word, part in tagged if part.startswith(ADJECTIVE)]
                relation = [word for word, _ in tagged if word not in qualities]
            elif tagged:
                thing = self.mention(" ".join(word for word, _ in tagged), phrase)
                thing.plural = tagged[-1][1].endswith("S")
                for quality in qualities:
                    self.mention(quality, phrase, thing)
                if subject and relation:
                    self.mention(" ".join(relation), phrase, subject, thing)
                subject, qualities = thing, []
        if subject:
            for quality in qualities:
                self.mention(quality, phrase, subject)


def template(phrases: Sequence[Phrase], vocabulary: Vocabulary) -> list[Sentence]:
    """Relations come first. Each thing that has none gets a "there is"."""
    graph = _Graph()
    for phrase in phrases:
        graph.add(phrase, vocabulary.decode(phrase.words))
    kept = sorted(graph.nodes, key=lambda node: -node.score)[:_NODES]
    named: set[_Node] = set()

    def name(thing: _Node) -> Sentence:
        if thing in named:
            return ["the", *thing.text.split()]
        named.add(thing)
        words = [*(node.text for node in kept if node.about == (thing,)), *thing.text.split()]
        return words if thing.plural else ["an" if words[0][0] in "aeiou" else "a", *words]

    def verb(thing: _Node) -> str:
        return "are" if thing.plural else "is"

    sentences = [
        [*name(node.about[0]), verb(node.about[0]), *node.text.split(), *name(node.about[1])]
        for node in kept
        if len(node.about) == 2 and set(node.about) <= set(kept)
    ]
    sentences += [["there", verb(n), *name(n)] for n in kept if not n.about and n not in named]
    return sentences or [vocabulary.decode(phrases[0].words)]
