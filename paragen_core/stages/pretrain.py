"""pretrain: gives a word model for `train` to start from, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from paragen_core.data.prepared import Prepared
from paragen_core.devices import best_device
from paragen_core.families.recurrent.config.model import WordModelShape
from paragen_core.families.recurrent.config.pretrain import PretrainConfig
from paragen_core.families.recurrent.equations.initialisation import initialise_words
from paragen_core.families.recurrent.equations.inputs import Sentences
from paragen_core.families.recurrent.equations.word_rnn import WordRNN
from paragen_core.families.recurrent.storage import save_weights
from paragen_core.families.recurrent.training.examples import token_counts
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.text.sentences import split_sentences
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.loop import Objective, Trainer
from paragen_core.training.team import Team

# Rarer words train UNK, from which the words that this model lacks will start.
_MIN_COUNT = 2


class _SentenceModel(Objective):
    """A word RNN that learns from text alone, under a zero topic."""

    def __init__(self, shape: WordModelShape, vocabulary_size: int) -> None:
        super().__init__()
        self.word_rnn = WordRNN(shape, vocabulary_size)

    def begin(self, epoch: int) -> dict[str, float]:
        return {"word": 1.0}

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
    config: PretrainConfig, shape: WordModelShape, recipe: Recipe, outputs: Outputs, work: Path
) -> None:
    texts = Prepared(outputs["prepare"]).texts("train", config.texts)
    sentences = [sentence for text in texts for sentence in split_sentences(text.text)]
    vocabulary = Vocabulary.count(sentences, _MIN_COUNT)
    torch.manual_seed(config.seed)
    model = _SentenceModel(shape, len(vocabulary))
    model.word_rnn.precision = getattr(torch, config.precision)
    examples = _SentenceExamples([vocabulary.encode(sentence) for sentence in sentences], config.max_words)
    initialise_words(model.word_rnn, token_counts(examples.sentences, len(vocabulary)))
    history = Trainer(model, config, Team(best_device()), work).fit(examples)
    save_weights(outputs["pretrain"], model.word_rnn)
    vocabulary.save(outputs["pretrain"])
    outputs.seal(recipe, {"sentences": len(sentences), "history": history})
