"""Paragraphs composed by consensus, from a model's sentences or from remembered ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from paragen_core.composing.claims import Claim, claim_of, faults
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.memory import Memory
from paragen_core.features.subjects import Subject
from paragen_core.text.function_words import CANNOT_END, FUNCTION_WORDS
from paragen_core.text.sentences import Sentence, only_words

Paragraph = Sequence[Sentence]
_WITNESSES = 200
"""The nearest paragraphs, which say what things can go together in such an image."""


def compose(
    memory: Memory, subjects: Sequence[Subject], drawn: Iterable[Sequence[Paragraph]], config: DecodingConfig
) -> list[list[Sentence]]:
    """`drawn` has the paragraphs that a model wrote about each subject."""
    assert isinstance(config.target_words, int)
    settings, composed = config.consensus, []
    for similarities, nearest, own in zip(*memory.nearest(subjects, settings.neighbours), drawn, strict=True):
        sources = [*own, *(memory.paragraphs[index] for index in nearest[: settings.retrieved].tolist())]
        places = _places(sources)
        candidates = _usable(list(places), config.max_words)
        odds = (similarities.double() / settings.spread).softmax(dim=0).numpy()
        words = [only_words([candidate]) or list(candidate) for candidate in candidates]
        known = _claims(s for index in nearest[:_WITNESSES].tolist() for s in memory.paragraphs[index])
        chosen = memory.consensus.choose(
            words,
            nearest.numpy(),
            odds,
            config.target_words,
            config.max_sentences,
            faults(_claims(candidates), known),
        )
        ordered = sorted(
            (candidates[index] for index in chosen), key=lambda sentence: fmean(places[sentence])
        )
        composed.append([list(sentence) for sentence in ordered])
    return composed


def _claims(sentences: Iterable[Sequence[str]]) -> list[Claim]:
    return [claim_of(tuple(sentence)) for sentence in sentences]


def _places(paragraphs: Iterable[Paragraph]) -> dict[tuple[str, ...], list[int]]:
    """Where each sentence stood. The chosen ones are put in that order, so openings come first."""
    places = defaultdict(list)
    for paragraph in paragraphs:
        for place, sentence in enumerate(paragraph):
            places[tuple(sentence)].append(place)
    return places


def _usable(sentences: list[tuple[str, ...]], max_words: int) -> list[tuple[str, ...]]:
    """Those that are whole and do not go in circles, as in "a white shirt with a blue shirt", if any are."""

    def is_sound(sentence: tuple[str, ...]) -> bool:
        content = [word for word in only_words([sentence]) if word not in FUNCTION_WORDS]
        return (
            len(sentence) < max_words and sentence[-1] not in CANNOT_END and len(set(content)) == len(content)
        )

    return list(filter(is_sound, sentences)) or sentences
