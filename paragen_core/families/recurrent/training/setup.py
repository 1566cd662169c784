"""From parameters and data to a model that is ready to train."""

from pathlib import Path
from typing import Any

import torch

from paragen_core.devices import best_device, precision_named
from paragen_core.families.base import Inputs, Training
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.decoding.writer import RecurrentWriter
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.initialisation import initialise
from paragen_core.families.recurrent.equations.transfer import transfer
from paragen_core.families.recurrent.storage import WEIGHTS_FILE, load_weights, save_model
from paragen_core.families.recurrent.training.examples import (
    EpochParts,
    ParagraphExamples,
    paired,
    token_counts,
)
from paragen_core.families.recurrent.training.latent_use import latent_use
from paragen_core.families.recurrent.training.objective import ParagraphObjective
from paragen_core.families.recurrent.training.policy import build_policy
from paragen_core.text.sentences import split_sentences
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.status import Epoch
from paragen_core.training.team import Team

_SAMPLE_IMAGES = 256


def training(config: TrainConfig, inputs: Inputs) -> Training:
    prepared, features = inputs.prepared, inputs.features
    texts = [text for text in prepared.texts("train", [config.texts]) if text.digest]
    texts += prepared.texts("train", ["unpaired"]) if config.borrow_images else []
    vocabulary = Vocabulary.load(prepared.folder)
    if config.texts != "paragraph":
        vocabulary = Vocabulary.of_texts((text.text for text in texts), min_count=2)
    examples = ParagraphExamples(paired(texts, vocabulary, features), features, config)
    # Only paragraphs are held out, so other models have scores but no validation loss.
    held_out = ParagraphExamples(
        paired(prepared.texts("val", [config.texts]), vocabulary, features), features, config
    )
    model = first_model(config, examples, vocabulary, inputs.weights)
    writer = RecurrentWriter.fitted(model, vocabulary, config.selection, prepared, features)
    extra = prepared.texts("train", ["caption"]) if config.fine_tuning.critic_captions else []
    captions = [vocabulary.encode(sentence) for text in extra for sentence in split_sentences(text.text)]
    policy = build_policy(examples, vocabulary, writer.decoding, captions)

    def save(folder: Path) -> dict[str, Any]:
        save_model(folder, model, vocabulary)
        return {"words_cut_percent": examples.percent_cut()}

    def diagnose(team: Team) -> Epoch:
        return (
            latent_use(model, held_out, team) if isinstance(model, HierarchicalModel) and model.latent else {}
        )

    return Training(
        ParagraphObjective(model, config, policy),
        EpochParts(examples),
        held_out,
        writer.write,
        save,
        diagnose,
    )


def first_model(
    config: TrainConfig, examples: ParagraphExamples, vocabulary: Vocabulary, source: Path
) -> Generator:
    torch.manual_seed(config.seed)
    images, *_ = examples.batch(torch.randperm(len(examples))[:_SAMPLE_IMAGES].tolist(), torch.device("cpu"))
    model = build_model(config.model, images.features.shape[2], len(vocabulary))
    model.word_rnn.precision = precision_named(config.precision, best_device())
    initialise(model, images, token_counts(examples.sentences(), len(vocabulary)))
    if (source / WEIGHTS_FILE).exists():
        transfer(load_weights(source), Vocabulary.load(source), model.word_rnn, vocabulary)
    return model
