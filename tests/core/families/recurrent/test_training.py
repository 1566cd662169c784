import math
import threading
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import CPU, FEATURES, VOCABULARY, WORDS, distinct_presets, toy_config, toy_examples

from paragen_core.errors import UserError
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.equations.building import build_model
from paragen_core.families.recurrent.equations.initialisation import initialise
from paragen_core.families.recurrent.training.examples import (
    EpochParts,
    Example,
    ParagraphExamples,
    token_counts,
)
from paragen_core.families.recurrent.training.latent_use import latent_use
from paragen_core.families.recurrent.training.objective import ParagraphObjective
from paragen_core.families.recurrent.training.policy import build_policy
from paragen_core.training.bookkeeping import Bookkeeper
from paragen_core.training.examples import prefetched
from paragen_core.training.loop import Trainer
from paragen_core.training.team import Team

LARGER = "train.model.hidden_size=32", "train.model.pooled_size=32"
QUICK = "train.optimizer={learning_rate: 0.01, topic_rate_limit: 0.003, halve_every: null}"


def training(folder, count, *assignments, preset="coherent-paper", team=None):
    """A trainer, and its `count` examples."""
    schedule = "train.batch_size=4", "train.min_steps=1", "train.optimizer.learning_rate=0.01"
    config = toy_config(preset, *schedule, "train.model.dropout=0", *assignments)
    subjects, paragraphs = toy_examples(count)
    examples = ParagraphExamples(
        [Example(str(n), subjects[n].stars, paragraphs[n]) for n in range(count)],
        {str(n): subjects[n].encoded for n in range(count)},
        config,
    )
    torch.manual_seed(0)
    model = build_model(config.model, FEATURES, WORDS)
    initialise(model, everything(examples)[0], token_counts(examples.sentences(), WORDS))
    policy = build_policy(examples, VOCABULARY, DecodingConfig(max_words=8), captions=[[4, 5], [6]])
    return Trainer(ParagraphObjective(model, config, policy), config, team or Team(CPU), folder), examples


def everything(examples):
    return examples.batch(range(len(examples)), CPU)


@pytest.mark.parametrize("preset", distinct_presets(lambda train: train))
def test_every_parameter_gets_a_gradient(preset, tmp_path):
    run, examples = training(tmp_path, 6, "train.objective.free_nats=0", preset=preset)
    weights = run.objective.begin(run.schedule.last_epoch)
    terms = run.objective(*everything(examples))
    sum(weight * terms[name] for name, weight in weights.items()).backward()
    idle = [name for name, parameter in run.objective.named_parameters() if not parameter.grad.any()]
    # Under NG the coupling unit's state is zero, so nothing multiplies these weights.
    assert idle == ["model.coupling.gate.weight_hh"] * (preset == "coherent-ng")


@pytest.mark.parametrize("preset", distinct_presets())
def test_a_few_examples_are_learnt_by_heart(preset, tmp_path):
    passes = "train.epochs=150", "train.fine_tuning.epochs=0", "train.objective.free_nats=0"
    run, examples = training(tmp_path, 4, *LARGER, QUICK, *passes, preset=preset)
    run.fit(examples)
    written = decode(run.objective.model, everything(examples)[0], DecodingConfig())
    assert written == [example.paragraph for example in examples.examples]


def test_z_tells_apart_the_texts_of_one_image(tmp_path):
    run, examples = training(tmp_path, 4, *LARGER, QUICK, "train.epochs=150", preset="coherent-vae")
    examples.examples[:] = [Example("0", None, example.paragraph) for example in examples.examples]
    history = run.fit(examples)
    use = latent_use(run.objective.model, examples, Team(CPU))
    assert history[-1]["train_loss_kl"] > 1
    assert use["val_active_units"] > 0
    assert use["val_cost_of_other_z"] > 1
    drawn = decode(run.objective.model, everything(examples)[0].repeated(5), DecodingConfig())
    assert len(set(map(str, drawn))) > 2


def test_the_kl_weight_warms_up(tmp_path):
    objective = training(tmp_path, 2, "train.objective.kl_warm_up=2", preset="coherent-vae")[0].objective
    assert [objective.begin(epoch)["kl_above_free"] for epoch in (1, 2, 3, 4)] == [0, 0.5, 1, 1]


def rewards(history):
    found = [epoch["train_loss_reward"] for epoch in history if "train_loss_reward" in epoch]
    return [sum(found[start : start + 10]) / 10 for start in range(0, len(found), 10)]


def test_self_critical_training_alone_raises_cider(tmp_path):
    tuning = "train.fine_tuning={epochs: 30, learning_rate: 0.003, samples: 8, likelihood: 0}"
    run, examples = training(tmp_path, 8, *LARGER, QUICK, "train.epochs=15", tuning)
    assert all(earlier < later for earlier, later in pairwise(rewards(run.fit(examples))))


def test_critics_tell_real_from_drawn_and_the_generator_learns_to_please_them(tmp_path):
    tuning = "{epochs: 20, learning_rate: 1.0e-9, samples: 8, likelihood: 0, reward: {cider: 0, critics: 1}}"
    settings = *LARGER, QUICK, "train.epochs=10", f"train.fine_tuning={tuning}"
    run, examples = training(tmp_path, 8, *settings)
    last = run.fit(examples)[-1]
    assert last["train_loss_critics_real"] > 0.6 > 0.4 > last["train_loss_critics_drawn"]
    # It goes on from the checkpoint, with the critics held still.
    onward = "epochs=50", "learning_rate=0.003", "critic_rate=1.0e-9"
    run, examples = training(tmp_path, 8, *settings, *(f"train.fine_tuning.{one}" for one in onward))
    earned = rewards(run.fit(examples))
    assert earned[-1] > earned[2] + 0.05


def test_the_loss_is_summed_within_an_example_and_averaged_over_examples(tmp_path):
    run, examples = training(tmp_path, 9)
    sums = run.objective(*everything(examples))
    expected = (5 * sums["sentence"] + sums["word"]).item() / 9
    assert run.validation_losses(examples)["val_loss"] == pytest.approx(expected)


def test_the_rate_halves_and_the_limit_spares_the_papers_rate(tmp_path):
    def rates(rate, epoch):
        objective = training(tmp_path, 2, f"train.optimizer.learning_rate={rate}")[0].objective
        return objective.rates(epoch, 0, 1)[:2]

    assert [rates(0.0001, epoch) for epoch in (5, 6, 11)] == [(1e-4,) * 2, (5e-5,) * 2, (2.5e-5,) * 2]
    assert rates(0.003, 1) == (3e-3, 5e-4)


def test_the_rate_cools_down_over_the_epochs_on_texts(tmp_path):
    schedule = "train.epochs=4", "train.fine_tuning.epochs=1", "train.optimizer.cool_down=0.5"
    objective = training(tmp_path, 2, *schedule)[0].objective
    rates = [objective.rates(1 + step // 10, step, 50)[0] for step in (0, 20, 30, 39, 40)]
    assert rates == pytest.approx([0.01, 0.01, 0.005, 0.0005, 0.0001])


@pytest.mark.parametrize(("count", "size"), [(5, 5), (7, 4), (40, 10)])
def test_epochs_take_turns_at_large_data(count, size, tmp_path, monkeypatch):
    monkeypatch.setattr("paragen_core.families.recurrent.training.examples._FEWEST_IN_A_PART", 3)
    parts = EpochParts(training(tmp_path, count, "train.epoch_parts=4")[1])
    epochs = range(1, 1 + math.ceil(count / size))
    assert len(parts) == size
    assert {i for epoch in epochs for i in parts.batch(range(size), CPU, epoch)[2]} == set(range(count))


@pytest.mark.parametrize(("min_steps", "steps"), [(1, 3), (4, 5), (80, 9)])
def test_batches_shrink_to_give_enough_steps(min_steps, steps, tmp_path):
    seen = []
    team = Team(CPU, report=seen.append)
    run, examples = training(tmp_path, 9, "train.epochs=1", f"train.min_steps={min_steps}", team=team)
    run.fit(examples)
    assert seen[-1].step == seen[-1].steps == steps


def test_the_best_epoch_is_kept(tmp_path):
    (run, examples), seen = training(tmp_path, 6, "train.epochs=4"), {}

    def validate(epoch):
        seen[epoch] = run.objective.trained_state()
        return lambda: {"val_selection": [1, 7, 7, 2][epoch - 1]}

    run.fit(examples, validate)
    torch.testing.assert_close(run.objective.trained_state(), seen[2], rtol=0, atol=0)


def test_an_epoch_is_scored_while_the_next_trains_and_is_saved_as_it_was(tmp_path):
    (run, examples), seen = training(tmp_path, 6, "train.epochs=2"), {}
    second_epoch_is_over = threading.Event()

    def validate(epoch):
        seen[epoch] = run.objective.trained_state()
        if epoch == 2:
            second_epoch_is_over.set()
        return lambda: {"overlapped": second_epoch_is_over.wait(60), "val_selection": -epoch}

    assert [epoch["overlapped"] for epoch in run.fit(examples, validate)] == [True, True]
    torch.testing.assert_close(run.objective.trained_state(), seen[1], rtol=0, atol=0)
    (tmp_path / "epoch-00002.safetensors").unlink()
    first, seen = seen, {}
    run, _ = training(tmp_path, 6, "train.epochs=2")
    run.fit(examples, validate)
    torch.testing.assert_close(seen, {2: first[2]}, rtol=0, atol=0)


@pytest.mark.parametrize("failing", [1, 3])
def test_a_failure_in_scoring_stops_training_and_saves_no_later_epoch(failing, tmp_path):
    run, examples = training(tmp_path, 4, "train.epochs=3")
    with pytest.raises(ZeroDivisionError):
        run.fit(examples, lambda epoch: lambda: {"score": 1 / (epoch - failing)})
    assert len(list(tmp_path.glob("epoch-*"))) == failing - 1


def test_prefetching_keeps_the_order_and_passes_on_a_failure():
    batches = prefetched(((12 // n,) for n in (3, 2, 0)), CPU)
    assert [next(batches), next(batches)] == [(4,), (6,)]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert list(prefetched(iter([(1,), (2,)]), CPU)) == [(1,), (2,)]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_gpu_learns_as_the_cpu_does(precision, tmp_path):
    losses = []
    for device in ("cpu", "cuda"):
        run, examples = training(tmp_path / device, 9, "train.epochs=3", team=Team(torch.device(device)))
        run.objective.model.word_rnn.precision = getattr(torch, precision)
        losses.append([epoch["train_loss"] for epoch in run.fit(examples)])
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


@pytest.mark.parametrize("damaged", [False, True])
@pytest.mark.parametrize("tuned", [0, 4])
def test_an_interrupted_training_ends_exactly_like_an_undisturbed_one(damaged, tuned, tmp_path):
    tuning = f"train.fine_tuning={{epochs: {tuned}, reward: {{critics: 1}}}}"
    settings = f"train.epochs={6 - tuned}", "train.model.dropout=0.3", tuning

    def interrupt(epoch):
        if epoch == 4:
            raise KeyboardInterrupt
        return dict

    whole, examples = training(tmp_path / "whole", 10, *settings)
    expected = whole.fit(examples)
    with pytest.raises(KeyboardInterrupt):
        training(tmp_path, 10, *settings)[0].fit(examples, interrupt)
    if damaged:
        newest = tmp_path / "epoch-00003.safetensors"
        newest.write_bytes(newest.read_bytes()[:-9])
    seen = []
    resumed, _ = training(tmp_path, 10, *settings, team=Team(CPU, report=seen.append))
    assert resumed.fit(examples) == expected
    torch.testing.assert_close(
        resumed.objective.trained_state(), whole.objective.trained_state(), rtol=0, atol=0
    )
    said = ["epoch-00003.safetensors is damaged, and is passed over"] * damaged
    assert seen[-1].notes == [*said, f"resuming after epoch {3 - damaged}"]


def stopping_at(step):
    def report(status):
        if status.step == step and threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    return report


@pytest.mark.parametrize(("step", "said"), [(3, "0 and 2 steps"), (7, "1 and 1 steps")])
def test_a_long_epoch_resumes_from_within_and_ends_like_an_undisturbed_one(step, said, tmp_path):
    settings, heard = ("train.epochs=2", "train.model.dropout=0.3", "train.batch_parts=2"), []
    whole, examples = training(tmp_path / "whole", 18, *settings)
    expected = whole.fit(examples)
    stopped, _ = training(tmp_path, 18, *settings, team=Team(CPU, report=stopping_at(step)))
    stopped.checkpoint_seconds = 0
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(examples)
    resumed, _ = training(tmp_path, 18, *settings, team=Team(CPU, report=heard.append))
    assert resumed.fit(examples) == expected
    assert (heard[-1].notes, heard[-1].step) == ([f"resuming after epoch {said}"], 10)
    torch.testing.assert_close(
        resumed.objective.trained_state(), whole.objective.trained_state(), rtol=0, atol=0
    )


def test_a_batch_in_parts_gives_the_weights_of_a_whole_one(tmp_path):
    states = []
    for parts in (1, 3):
        run, examples = training(tmp_path / str(parts), 9, "train.epochs=2", f"train.batch_parts={parts}")
        run.fit(examples)
        states.append(run.objective.trained_state())
    torch.testing.assert_close(*states, rtol=1e-3, atol=1e-4)


def test_a_checkpoint_leaves_out_what_is_frozen(tmp_path):
    run, examples = training(tmp_path, 4, "train.epochs=1")
    run.objective.model.word_rnn.embedding.requires_grad_(False)
    run.fit(examples)
    names = load_file(tmp_path / "epoch-00001.safetensors").keys()
    assert "model/model.word_rnn.output.weight" in names
    assert not [name for name in names if "embedding" in name]


def test_a_loss_that_is_not_finite_stops_training_and_names_the_step(tmp_path):
    run, examples = training(tmp_path, 4)
    examples.features["0"]["features"][0, 0] = torch.nan
    with pytest.raises(UserError, match="not finite at step 1,"):
        run.fit(examples)
    assert not list(tmp_path.glob("epoch-*"))


def train_as_worker(rank, size, folder):
    if size > 1:
        torch.distributed.init_process_group("gloo", (folder / "meet").as_uri(), rank=rank, world_size=size)
    results = {}
    for preset, tuning in (("coherent", 0), ("coherent-vae", 0), ("coherent-gan", 2)):
        settings = "train.epochs=2", f"train.fine_tuning.epochs={tuning}", "train.fine_tuning.reward.cider=1"
        # Nine examples leave a last batch of one, so some workers have no share of it.
        parts = f"train.batch_parts={min(size, 2)}"
        run, examples = training(
            folder / preset, 9, *settings, parts, preset=preset, team=Team(CPU, rank, size)
        )
        run.checkpoint_seconds = 0
        run.fit(examples)
        results |= {f"{preset}.{name}": weight for name, weight in run.objective.trained_state().items()}
        results[f"{preset}.loss"] = torch.tensor(run.validation_losses(examples)["val_loss"])
    if rank == 0:
        save_file(results, folder / "result")


def test_three_workers_give_the_weights_of_one(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    (tmp_path / "three").mkdir()
    train_as_worker(0, 1, tmp_path / "one")
    torch.multiprocessing.spawn(train_as_worker, (3, tmp_path / "three"), nprocs=3)
    one, three = load_file(tmp_path / "one/result"), load_file(tmp_path / "three/result")
    torch.testing.assert_close(three, one, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("stop", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (None, ZeroDivisionError)]
)
def test_an_error_in_scoring_is_raised_unless_training_was_stopped(tmp_path, stop, raised):
    state = SimpleNamespace(snapshot=dict)

    def train():
        with Bookkeeper(tmp_path, state, dict) as bookkeeper:
            bookkeeper.close_epoch({}, lambda: 1 / 0)
            if stop:
                raise stop

    with pytest.raises(raised):
        train()
