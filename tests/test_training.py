import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import CPU, FEATURES, WORDS, toy_config, toy_examples

from paragen_core.config.decoding import DecodingConfig
from paragen_core.config.presets import PRESETS
from paragen_core.config.schedule import OptimizerConfig
from paragen_core.errors import UserError
from paragen_core.generation.decoder import decode
from paragen_core.models.hierarchical import HierarchicalModel
from paragen_core.models.initialisation import initialise
from paragen_core.models.inputs import Images, Paragraphs
from paragen_core.models.storage import weights_of
from paragen_core.training.examples import token_counts
from paragen_core.training.loop import Trainer
from paragen_core.training.optimizer import build_optimizer, set_learning_rate
from paragen_core.training.status import Status
from paragen_core.training.team import Team


class Examples:
    def __init__(self, count):
        self.images, self.paragraphs = toy_examples(count)

    def __len__(self):
        return len(self.images)

    def batch(self, indices, device):
        images = Images.stack([self.images[i] for i in indices], device)
        return images, Paragraphs.stack([self.paragraphs[i] for i in indices])


def trainer(folder, examples, *assignments, preset="coherent", team=None):
    config = toy_config(preset, "train.batch_size=4", "train.optimizer.learning_rate=0.01", *assignments)
    torch.manual_seed(0)
    model = HierarchicalModel(config.model, FEATURES, WORDS)
    sentences = [sentence for paragraph in examples.paragraphs for sentence in paragraph]
    initialise(model, Images.stack(examples.images, CPU), token_counts(sentences, WORDS))
    return Trainer(model, {"sentence": 5.0, "word": 1.0}, config, team or Team(CPU), folder)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_few_examples_are_learnt_by_heart(preset, tmp_path):
    examples = Examples(4)
    sizes = "train.model.hidden_size=32", "train.model.pooled_size=32"
    rates = "train.optimizer={learning_rate: 0.01, topic_rate_limit: 0.003, halve_every: null}"
    run = trainer(tmp_path, examples, *sizes, rates, "train.epochs=150", preset=preset)
    run.fit(examples)
    assert decode(run.model, Images.stack(examples.images, CPU), DecodingConfig()) == examples.paragraphs


def test_the_loss_is_summed_within_an_example_and_averaged_over_examples(tmp_path):
    examples = Examples(9)
    run = trainer(tmp_path, examples)
    sums = run.model(*examples.batch(range(9), CPU))
    expected = (5 * sums["sentence"] + sums["word"]).item() / 9
    assert run.validation_losses(examples)["val_loss"] == pytest.approx(expected)


def test_the_rate_halves_and_the_limit_spares_the_papers_rate(tmp_path):
    def rates(config, epoch):
        optimizer = build_optimizer(trainer(tmp_path, Examples(2)).model, config)
        set_learning_rate(optimizer, config, epoch)
        return [group["lr"] for group in optimizer.param_groups]

    assert [rates(OptimizerConfig(), epoch) for epoch in (5, 6, 11)] == [[1e-4] * 2, [5e-5] * 2, [2.5e-5] * 2]
    assert rates(OptimizerConfig(learning_rate=3e-3), 1) == [3e-3, 5e-4]


def test_the_best_epoch_is_kept(tmp_path):
    examples, seen = Examples(6), {}
    run = trainer(tmp_path, examples, "train.epochs=4")

    def validate(epoch):
        seen[epoch] = weights_of(run.model)
        return {"val_selection": [1, 7, 7, 2][epoch - 1]}

    run.fit(examples, validate)
    torch.testing.assert_close(weights_of(run.model), seen[2], rtol=0, atol=0)


@pytest.mark.parametrize("damaged", [False, True])
def test_an_interrupted_training_ends_exactly_like_an_undisturbed_one(damaged, tmp_path):
    examples, settings = Examples(10), ("train.epochs=6", "train.model.dropout=0.3")

    def interrupt(epoch):
        if epoch == 4:
            raise KeyboardInterrupt
        return {}

    whole = trainer(tmp_path / "whole", examples, *settings)
    expected = whole.fit(examples)
    with pytest.raises(KeyboardInterrupt):
        trainer(tmp_path, examples, *settings).fit(examples, interrupt)
    if damaged:
        newest = tmp_path / "epoch-00003.safetensors"
        newest.write_bytes(newest.read_bytes()[:-9])
    resumed = trainer(tmp_path, examples, *settings)
    assert resumed.fit(examples) == expected
    torch.testing.assert_close(weights_of(resumed.model), weights_of(whole.model), rtol=0, atol=0)
    said = ["epoch-00003.safetensors is damaged, and is passed over"] * damaged
    assert Status.load(tmp_path).notes == [*said, f"resuming after epoch {3 - damaged}"]


def test_a_loss_that_is_not_finite_stops_training_and_names_the_step(tmp_path):
    examples = Examples(4)
    run = trainer(tmp_path, examples)
    examples.images[0].features[0, 0] = torch.nan
    with pytest.raises(UserError, match="not finite at step 1,"):
        run.fit(examples)
    assert not list(tmp_path.glob("epoch-*"))


def train_as_worker(rank, size, folder):
    if size > 1:
        torch.distributed.init_process_group("gloo", (folder / "meet").as_uri(), rank=rank, world_size=size)
    # Nine examples leave a last batch of one, so some workers have no share of it.
    examples = Examples(9)
    run = trainer(folder, examples, "train.epochs=2", team=Team(CPU, rank, size))
    history = run.fit(examples, lambda _: run.validation_losses(examples))
    if rank == 0:
        save_file({**weights_of(run.model), "loss": torch.tensor(history[-1]["val_loss"])}, folder / "result")


def test_three_workers_give_the_weights_of_one(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    (tmp_path / "three").mkdir()
    train_as_worker(0, 1, tmp_path / "one")
    torch.multiprocessing.spawn(train_as_worker, (3, tmp_path / "three"), nprocs=3)
    one, three = load_file(tmp_path / "one/result"), load_file(tmp_path / "three/result")
    torch.testing.assert_close(three, one, rtol=1e-3, atol=1e-4)
