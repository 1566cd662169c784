"""Paragraphs as tokens, beside their images' cached ones."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor

from paragen_core.data.prepared import Text
from paragen_core.families.pretrained.chat import Chat, Ids
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.prose import has_stop, joined, pieces, with_stop
from paragen_core.families.pretrained.tuning import Tuning
from paragen_core.features.store import FeatureStore
from paragen_core.text.sentences import sentences_as_written


@dataclass(frozen=True, slots=True)
class Example:
    digest: str
    question: Ids
    answer: Ids
    """With the end token, unless the paragraph was cut."""
    stops: Sequence[int]
    """The places in the answer at which a sentence has just ended."""
    tokens_cut: int


def example_of(text: Text, chat: Chat, tuning: Tuning, config: TrainConfig) -> Example:
    paragraph, ends = _as_paragraph(text.text)
    whole, stops = chat.answer(paragraph), chat.tokens_before(paragraph, ends)
    size = min(stops[: config.max_sentences][-1], config.max_tokens)
    answer = [*whole, chat.end] if size == len(whole) else whole[:size]
    question = chat.question(tuning.prompt(text.stars))
    return Example(text.digest, question, answer, [s for s in stops if s < len(answer)], len(whole) - size)


def openings(example: Example, chat: Chat) -> list[tuple[int, int]]:
    """Where in the answer a sentence may begin, and its number. Writing cannot yet tell "Mr." from an end."""
    found, starts = [(0, 0)], [0, *example.stops]
    for place in range(1, len(example.answer)):
        earlier = bisect_left(example.stops, place)
        # Only this sentence's tokens, as in writing. Else a lone space after a stop would count as one.
        if has_stop(chat.text(example.answer[max(starts[earlier], place - 3) : place]).strip()):
            found.append((place, earlier + 1))
    return found


def _as_paragraph(text: str) -> tuple[str, list[int]]:
    """On one line and with a last stop, and where each sentence ends."""
    sentences = sentences_as_written(text)
    sentences[-1] = with_stop(sentences[-1])
    return joined(sentences), list(accumulate(map(len, pieces(sentences))))


@dataclass(frozen=True)
class ParagraphExamples:
    examples: Sequence[Example]
    features: FeatureStore

    def __len__(self) -> int:
        return len(self.examples)

    def batch(
        self, indices: Sequence[int], device: torch.device, epoch: int
    ) -> tuple[list[Example], list[Tensor]]:
        chosen = [self.examples[index] for index in indices]
        return chosen, [self.features[example.digest]["tokens"].to(device) for example in chosen]
