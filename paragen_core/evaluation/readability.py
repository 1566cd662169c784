"""The faults that overlap scores forgive, or even reward."""

from collections.abc import Callable, Sequence

from paragen_core.evaluation.scorer import Score, percentage
from paragen_core.text.faults import contradicts, is_broken, is_unfinished, restates
from paragen_core.text.sentences import sentences_as_written

_FAULTS: dict[str, Callable[[str, Sequence[str]], bool]] = {
    "unfinished_sentences": lambda sentence, _: is_unfinished(sentence),
    "broken_sentences": lambda sentence, _: is_broken(sentence),
    "restating_sentences": restates,
    "contradicting_sentences": contradicts,
}
READABILITY_NAMES = tuple(_FAULTS)
# Keeps the work on a very long text from growing with its square.
_REMEMBERED_SENTENCES = 50


def sentence_faults(text: str) -> list[set[str]]:
    """For each sentence, the names of the scores that count it. An empty text is one broken sentence."""
    sentences = sentences_as_written(text)
    return [
        {name for name, has in _FAULTS.items() if has(sentence, sentences[:index][-_REMEMBERED_SENTENCES:])}
        for index, sentence in enumerate(sentences)
    ] or [{"broken_sentences"}]


def readability_scores(faults: Sequence[Sequence[set[str]]]) -> dict[str, Score]:
    """From each paragraph's `sentence_faults`."""
    sizes = list(map(len, faults))
    return {
        name: percentage([sum(name in found for found in paragraph) for paragraph in faults], sizes)
        for name in _FAULTS
    }
