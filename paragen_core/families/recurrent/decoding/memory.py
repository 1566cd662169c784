"""The training paragraphs, and which of them suit an image."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from paragen_core.composing.consensus import Consensus
from paragen_core.data.prepared import Prepared, Text
from paragen_core.families.recurrent.decoding.imagining import gist, imagine
from paragen_core.features.store import FeatureStore
from paragen_core.features.subjects import Subject
from paragen_core.files import read_json, write_json
from paragen_core.tensor_files import load_tensors, save_tensors
from paragen_core.text.sentences import Sentence, only_words, split_sentences

MOST_PARAGRAPHS = 50_000
_KEY_SIZE = 512
Splitter = Callable[[str], list[Sentence]]


@dataclass(frozen=True)
class Memory:
    texts: Sequence[str]
    stars: Tensor  # [texts], 0 for none
    keys: Tensor  # [texts, key size], float16 and of unit length
    centre: Tensor  # [feature size]
    projection: Tensor  # [feature size, key size]
    split: Splitter = split_sentences

    @classmethod
    def build(
        cls, prepared: Prepared, features: FeatureStore, imagined: bool, split: Splitter = split_sentences
    ) -> Self:
        """An `imagined` key comes from the paragraph's words, so it holds only what they are about."""
        texts = _at_most(prepared.texts("train"), MOST_PARAGRAPHS)
        vectors = torch.stack([gist(features[text.digest]) for text in texts])
        centre = vectors.mean(dim=0)
        vectors, projection = functional.normalize(vectors - centre), torch.eye(len(centre))
        if imagined:
            texts += _at_most(prepared.texts("train", ["unpaired"]), MOST_PARAGRAPHS - len(texts))
            vectors = imagine([only_words(split(text.text)) for text in texts], vectors)
            variances, axes = torch.linalg.eigh(vectors.T @ vectors / len(vectors))
            # Half-way to white: the broad kinds of scene would drown the details.
            projection = (axes * (variances + variances.mean() + 1e-12) ** -0.25)[:, -_KEY_SIZE:]
        stars = torch.tensor([text.stars or 0 for text in texts])
        keys = functional.normalize(vectors @ projection).half()
        return cls([text.text for text in texts], stars, keys, centre, projection.contiguous(), split)

    @classmethod
    def load(cls, folder: Path, split: Splitter = split_sentences) -> Self:
        return cls(
            read_json(folder / "memory.json"), split=split, **load_tensors(folder / "memory.safetensors")
        )

    def save(self, folder: Path) -> None:
        write_json(folder / "memory.json", self.texts)
        names = "stars", "keys", "centre", "projection"
        save_tensors(folder / "memory.safetensors", {name: getattr(self, name) for name in names})

    @cached_property
    def paragraphs(self) -> list[list[Sentence]]:
        return [self.split(text) for text in self.texts]

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus([only_words(paragraph) for paragraph in self.paragraphs])

    def nearest(self, subjects: Sequence[Subject], count: int) -> tuple[Tensor, Tensor]:
        """Similarities and indices [subjects, count], nearest first. Those of another rating come last."""
        queries = (
            torch.stack([gist(subject.encoded) for subject in subjects]) - self.centre
        ) @ self.projection
        similarities = functional.normalize(queries) @ self.keys.float().T
        stars = torch.tensor([subject.stars or 0 for subject in subjects])[:, None]
        similarities -= 2 * ((stars > 0) & (stars != self.stars))
        return similarities.topk(min(count, len(self.texts)))


def _at_most(texts: list[Text], count: int) -> list[Text]:
    return texts if len(texts) <= count else random.Random(0).sample(texts, count)
