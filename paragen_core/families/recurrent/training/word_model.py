"""A word model that learns from text alone, for training to start from (Krause et al., section 4.5)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from paragen_core.data.prepared import Prepared
from paragen_core.devices import precision_named
from paragen_core.families.recurrent.config.model import WordModelShape
from paragen_core.families.recurrent.config.pretrain import PretrainConfig
from paragen_core.families.recurrent.equations.initialisation import initialise_words
from paragen_core.families.recurrent.equations.inputs import Sentences
from paragen_core.families.recurrent.equations.word_rnn import WordRNN
from paragen_core.families.recurrent.storage import save_weights
from paragen_core.families.recurrent.training.examples import token_counts
from paragen_core.text.sentences import split_sentences
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.loop import Trainer
from paragen_core.training.objective import Objective
from paragen_core.training.team import Team

# Rarer words train UNK, from which the words that this model lacks will start.
_MIN_COUNT = 2


class _SentenceModel(Objective):
    """A word RNN that learns from text alone, under a zero topic."""

    def __init__(self, shape: WordModelShape, vocabulary_size: int, config: PretrainConfig) -> None:
        super().__init__()
        self.word_rnn, self.config = WordRNN(shape, vocabulary_size), config

    def begin(self, epoch: int) -> dict[str, float]:
        return {"word": 1.0}

    def rates(self, epoch: int, step: int, steps: int) -> Sequence[float]:
        return self.config.optimizer.rates(epoch, step / steps)[:1]

    def forward(self, sentences: Sentences) -> dict[str, Tensor]:
        embeddings = self.word_rnn.embedding.weight
        topics = embeddings.new_zeros(len(sentences.lengths), embeddings.shape[1])
        reading = self.word_rnn.read(topics, sentences, torch.arange(len(topics)))
        return {"word": self.word_rnn.loss(reading.states, reading.targets)}


@dataclass(frozen=True)
class _SentenceExamples:
    sentences: Sequence[Sequence[int]]
    max_words: int

    def __len__(self) -> int:
        return len(self.sentences)

    def batch(self, indices: Sequence[int], device: torch.device, epoch: int) -> tuple[Sentences]:
        return (Sentences.stack([self.sentences[index] for index in indices], self.max_words),)


def pretrain(
    config: PretrainConfig, shape: Mapping[str, Any], prepared: Prepared, folder: Path, work: Path, team: Team
) -> dict[str, Any]:
    texts = prepared.texts("train", config.texts)
    sentences = [sentence for text in texts for sentence in split_sentences(text.text)]
    vocabulary = Vocabulary.count(sentences, _MIN_COUNT)
    torch.manual_seed(config.seed)
    model = _SentenceModel(WordModelShape(**shape), len(vocabulary), config)
    model.word_rnn.precision = precision_named(config.precision, team.device)
    examples = _SentenceExamples([vocabulary.encode(sentence) for sentence in sentences], config.max_words)
    initialise_words(model.word_rnn, token_counts(examples.sentences, len(vocabulary)))
    history = Trainer(model, config, team, work).fit(examples)
    save_weights(folder, model.word_rnn)
    vocabulary.save(folder)
    return {"sentences": len(sentences), "history": history}
