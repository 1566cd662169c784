"""train: gives the weights of the best epoch, and the history."""

from pathlib import Path

import torch

from paragen_core.config.train import TrainConfig
from paragen_core.data.prepared import Prepared
from paragen_core.data.vocabulary import Vocabulary
from paragen_core.features.store import FeatureStore
from paragen_core.files import write_json
from paragen_core.generation.writer import Writer
from paragen_core.models.hierarchical import HierarchicalModel
from paragen_core.models.initialisation import initialise
from paragen_core.models.storage import load_weights, save_model
from paragen_core.models.transfer import transfer
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.training.examples import ParagraphExamples, token_counts
from paragen_core.training.loop import Trainer, best_epoch
from paragen_core.training.selection import validation_scoring
from paragen_core.training.status import SELECTION, Epoch
from paragen_core.training.team import Team

_SAMPLE_IMAGES = 256


def train(config: TrainConfig, recipe: Recipe, outputs: Outputs, work: Path, team: Team) -> None:
    """Every worker calls this. `work` holds the checkpoints, since DVC empties a stage's output."""
    prepared, features = Prepared(outputs["prepare"]), FeatureStore(outputs["extract"])
    vocabulary = Vocabulary.load(outputs["prepare"])
    examples = ParagraphExamples(prepared.texts("train"), vocabulary, features, config)
    held_out = ParagraphExamples(prepared.texts("val"), vocabulary, features, config)
    model = first_model(config, examples, vocabulary, outputs)
    weights = {"sentence": config.objective.lambda_sentence, "word": config.objective.lambda_word}
    trainer = Trainer(model, weights, config, team, work)
    writer = Writer(model, vocabulary, config.selection)
    with validation_scoring(writer, prepared.items("val"), features, config.selection, team) as score:

        def validate(epoch: int) -> Epoch:
            scored = epoch % config.selection.every == 0 or epoch == config.epochs
            return trainer.validation_losses(held_out) | (score() if scored else {})

        history = trainer.fit(examples, validate)
    if team.leads:
        save_model(outputs["train"], model, vocabulary)
        write_json(outputs["train"] / "history.json", history)
        write_json(outputs["train"] / "selection.json", [epoch for epoch in history if SELECTION in epoch])
        summary = {
            "best_epoch": best_epoch(history)["epoch"],
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "words_cut_percent": examples.percent_cut(),
            "device": team.device.type,
            "workers": team.size,
            "threads": torch.get_num_threads() * team.size,
        }
        outputs.seal(recipe, summary)


def first_model(
    config: TrainConfig, examples: ParagraphExamples, vocabulary: Vocabulary, outputs: Outputs
) -> HierarchicalModel:
    torch.manual_seed(config.seed)
    images, _ = examples.batch(torch.randperm(len(examples))[:_SAMPLE_IMAGES].tolist(), torch.device("cpu"))
    model = HierarchicalModel(config.model, images.features.shape[2], len(vocabulary))
    initialise(model, images, token_counts(examples.sentences(), len(vocabulary)))
    if outputs.manifest("pretrain").summary["sentences"]:
        source = outputs["pretrain"]
        transfer(load_weights(source), Vocabulary.load(source), model.word_rnn, vocabulary)
    return model
