"""The words that a model knows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from paragen_core.files import read_json, write_json

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", "<unk>")
PAD, START, END, UNK = range(len(SPECIAL_TOKENS))


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.tokens = [*SPECIAL_TOKENS, *words]
        self._ids = {token: index for index, token in enumerate(self.tokens)}

    @classmethod
    def count(cls, sentences: Iterable[Sequence[str]], min_count: int, max_size: int | None = None) -> Self:
        counts = Counter(word for sentence in sentences for word in sentence)
        # Ties go by spelling, so that the order of the texts changes nothing.
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        return cls([word for word in ranked if counts[word] >= min_count][:max_size])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_json(folder / "vocabulary.json"))

    def save(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", self.tokens[len(SPECIAL_TOKENS) :])

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNK) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[index] for index in ids]
