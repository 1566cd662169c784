"""The words that a model knows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from paragen_core.files import read_json, write_json
from paragen_core.text import first_rules
from paragen_core.text.sentences import Sentence, only_words, split_sentences, to_prose, tokens_as_written

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", "<unk>")
PAD, START, END, UNK = range(len(SPECIAL_TOKENS))
_WORDS_FILE, _SPELLINGS_FILE = "vocabulary.json", "spellings.json"


class Vocabulary:
    def __init__(
        self, words: Sequence[str], spellings: Mapping[str, str] | None = None, by_first_rules: bool = False
    ) -> None:
        self.tokens = [*SPECIAL_TOKENS, *words]
        self.spellings = dict(spellings or {})
        """The words that usually have capitals within a sentence: names, German nouns, the English "I"."""
        self._first_rules = by_first_rules
        self._ids = {token: index for index, token in enumerate(self.tokens)}

    @classmethod
    def count(cls, sentences: Iterable[Sequence[str]], min_count: int, max_size: int | None = None) -> Self:
        """From tokens in any case."""
        counts, within = Counter[str](), Counter[str]()
        for sentence in sentences:
            counts.update(map(str.lower, sentence))
            within.update(only_words([sentence])[1:])
        # Ties go by spelling, so that the order of the texts changes nothing.
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        words = [word for word in ranked if counts[word] >= min_count][:max_size]
        usual = {form.lower(): form for form in sorted(within, key=lambda form: (within[form], form))}
        return cls(words, {word: usual[word] for word in words if usual.get(word, word) != word})

    @classmethod
    def of_texts(cls, texts: Iterable[str], min_count: int, max_size: int | None = None) -> Self:
        return cls.count((s for text in texts for s in tokens_as_written(text)), min_count, max_size)

    @classmethod
    def load(cls, folder: Path) -> Self:
        words, spellings = read_json(folder / _WORDS_FILE), folder / _SPELLINGS_FILE
        return cls(words, read_json(spellings)) if spellings.exists() else cls(words, by_first_rules=True)

    def save(self, folder: Path) -> None:
        write_json(folder / _WORDS_FILE, self.tokens[len(SPECIAL_TOKENS) :])
        if not self._first_rules:
            write_json(folder / _SPELLINGS_FILE, self.spellings)

    def split(self, text: str) -> list[Sentence]:
        """By the rules that these words were counted with."""
        return first_rules.split_sentences(text) if self._first_rules else split_sentences(text)

    def prose(self, sentences: Iterable[Sequence[str]]) -> str:
        return first_rules.to_prose(sentences) if self._first_rules else to_prose(sentences, self.spellings)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNK) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[index] for index in ids]
