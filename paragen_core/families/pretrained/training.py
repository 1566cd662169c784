"""From parameters and data to a model that is ready to fine-tune."""

import math
from pathlib import Path
from statistics import mode
from typing import Any

import torch

from paragen_core.composing.expectations import Expectations, sufficiency
from paragen_core.composing.length import favoured_length
from paragen_core.families.base import Inputs, Training
from paragen_core.families.pretrained.config.train import TrainConfig
from paragen_core.families.pretrained.examples import ParagraphExamples, example_of
from paragen_core.families.pretrained.language_model import LanguageModel
from paragen_core.families.pretrained.objective import FineTuning
from paragen_core.families.pretrained.plain_writer import PlainWriter
from paragen_core.families.pretrained.tuning import Tuning, base_of
from paragen_core.text.english import is_english


def training(config: TrainConfig, inputs: Inputs) -> Training:
    model, texts = LanguageModel(base_of(inputs.encoder)), inputs.prepared.texts("train")
    torch.manual_seed(config.seed)
    tuning = Tuning(model=config.model, english=is_english(text.text for text in texts))
    if config.epochs:
        model.make_trainable(config.model)
        tuning = Tuning(
            model=config.model,
            trained=True,
            usual_stars=mode(sorted(text.stars or 5 for text in texts)),
            favoured_words=favoured_length(text.text for text in texts),
            english=tuning.english,
            trust=math.sqrt(sufficiency(len(texts))),  # as the noise of an estimate falls
        )
    examples = [example_of(text, model.chat, tuning, config) for text in texts]
    chosen = {item.digest for item in inputs.prepared.items("val")[: config.selection.images]}
    held_out = [
        example_of(t, model.chat, tuning, config) for t in inputs.prepared.texts("val") if t.digest in chosen
    ]

    def save(folder: Path) -> dict[str, Any]:
        tuning.save(folder, model.trained_weights())
        if tuning.trained:
            pictures = (inputs.features[example.digest]["tokens"] for example in examples)
            Expectations.fit(pictures, [example.answer for example in examples]).save(folder)
        cut, kept = sum(e.tokens_cut for e in examples), sum(len(e.answer) for e in examples)
        return {
            "words_cut_percent": 100 * cut / (cut + kept),
            "precision": str(model.precision).removeprefix("torch."),
        }

    return Training(
        FineTuning(model, config),
        ParagraphExamples(examples * config.repeats_for(len(examples)), inputs.features),
        ParagraphExamples(held_out, inputs.features),
        PlainWriter(model, tuning, config.selection).write,
        save,
    )
