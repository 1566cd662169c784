"""train: gives the weights of the best epoch, and the history."""

from pathlib import Path

import torch

from paragen_core.data.prepared import Prepared
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.decoding.writer import Writer
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.generator import Generator
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.initialisation import initialise
from paragen_core.families.recurrent.equations.transfer import transfer
from paragen_core.families.recurrent.storage import load_weights, save_model
from paragen_core.families.recurrent.training.examples import ParagraphExamples, paired, token_counts
from paragen_core.families.recurrent.training.latent_use import latent_use
from paragen_core.families.recurrent.training.objective import ParagraphObjective
from paragen_core.families.recurrent.training.policy import build_policy
from paragen_core.features.store import FeatureStore
from paragen_core.files import write_json
from paragen_core.stages.outputs import Outputs, Recipe
from paragen_core.text.sentences import split_sentences
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.bookkeeping import Scoring, best_epoch
from paragen_core.training.loop import Trainer
from paragen_core.training.selection import validation_scoring
from paragen_core.training.status import SELECTION
from paragen_core.training.team import Team

_SAMPLE_IMAGES = 256


def train(config: TrainConfig, recipe: Recipe, outputs: Outputs, work: Path, team: Team) -> None:
    """Every worker calls this. `work` holds the checkpoints, since DVC empties a stage's output."""
    prepared, features = Prepared(outputs["prepare"]), FeatureStore(outputs["extract"])
    texts = [text for text in prepared.texts("train", [config.texts]) if text.digest]
    texts += prepared.texts("train", ["unpaired"]) if config.borrow_images else []
    vocabulary = Vocabulary.load(outputs["prepare"])
    if config.texts != "paragraph":
        vocabulary = Vocabulary.count((s for text in texts for s in split_sentences(text.text)), min_count=2)
    examples = ParagraphExamples(paired(texts, vocabulary, features), features, config)
    # Only paragraphs are held out, so other models have scores but no validation loss.
    held_out = ParagraphExamples(
        paired(prepared.texts("val", [config.texts]), vocabulary, features), features, config
    )
    model = first_model(config, examples, vocabulary, outputs)
    writer = Writer.fitted(model, vocabulary, config.selection, prepared, features)
    extra = prepared.texts("train", ["caption"]) if config.fine_tuning.critic_captions else []
    captions = [vocabulary.encode(sentence) for text in extra for sentence in split_sentences(text.text)]
    policy = build_policy(examples, vocabulary, writer.decoding, captions)
    trainer = Trainer(ParagraphObjective(model, config, policy), config, team, work)
    with validation_scoring(writer, prepared.items("val"), features, config.selection, team) as write:

        def validate(epoch: int) -> Scoring:
            figures = trainer.validation_losses(held_out) if held_out else {}
            if not config.is_candidate(epoch):
                return lambda: figures
            scoring = write()
            if isinstance(model, HierarchicalModel) and config.model.latent:
                figures |= latent_use(model, held_out, team)
            return lambda: figures | scoring()

        if config.last_epoch:
            history = trainer.fit(examples, validate)
        else:
            trainer.objective.to(team.device).eval()
            history = [{"epoch": 0, "learning_rate": 0, **validate(0)()}]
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
) -> Generator:
    torch.manual_seed(config.seed)
    images, *_ = examples.batch(torch.randperm(len(examples))[:_SAMPLE_IMAGES].tolist(), torch.device("cpu"))
    model = build_model(config.model, images.features.shape[2], len(vocabulary))
    model.word_rnn.precision = getattr(torch, config.precision)
    initialise(model, images, token_counts(examples.sentences(), len(vocabulary)))
    if outputs.manifest("pretrain").summary["sentences"]:
        source = outputs["pretrain"]
        transfer(load_weights(source), Vocabulary.load(source), model.word_rnn, vocabulary)
    return model
