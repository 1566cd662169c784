"""Whether a paragraph gives things the colours and counts that its references give them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from paragen_core.evaluation.scorer import Score, percentage
from paragen_core.text.sentences import sentences_as_written
from paragen_core.text.things import Thing, things_in

_DETAILS: dict[str, Callable[[Thing], Iterable[object]]] = {
    "colour_agreement": lambda thing: thing.colours,
    "count_agreement": lambda thing: [thing.count] if thing.count else [],
}
AGREEMENT_NAMES = tuple(_DETAILS)


def _details(texts: Iterable[str], name: str) -> dict[str, set[object]]:
    found = defaultdict[str, set[object]](set)
    for text in texts:
        for sentence in sentences_as_written(text):
            for thing in things_in(sentence):
                found[thing.head].update(_DETAILS[name](thing))
    return {thing: details for thing, details in found.items() if details}


class Agreement:
    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._theirs = {name: [_details(texts, name) for texts in references] for name in _DETAILS}

    def scores(self, texts: Sequence[str]) -> dict[str, Score]:
        """A score is left out where no thing has such a detail on both sides."""
        scores = {}
        for name, references in self._theirs.items():
            shares = [
                [
                    len(ours & theirs[thing]) / len(ours)
                    for thing, ours in _details([text], name).items()
                    if thing in theirs
                ]
                for text, theirs in zip(texts, references, strict=True)
            ]
            if any(shares):
                scores[name] = percentage(list(map(sum, shares)), list(map(len, shares)))
        return scores
