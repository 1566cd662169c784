"""The benchmarks. Each times both sides in turn, round after round, and takes the medians."""

import copy
import statistics
import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from torch import Tensor

from paragen_core.config.presets import preset_params
from paragen_core.config.schedule import OptimizerSection
from paragen_core.devices import best_device
from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.families.recurrent.bench import textbook
from paragen_core.families.recurrent.bench.workload import MAX_SENTENCES, MAX_WORDS, Workload
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.config.train import TrainConfig
from paragen_core.families.recurrent.decoding.writer import RecurrentWriter
from paragen_core.families.recurrent.equations.hierarchical import HierarchicalModel
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs
from paragen_core.families.recurrent.kernels.products import product
from paragen_core.families.recurrent.presets import PAPER_SUFFIX
from paragen_core.progress import log
from paragen_core.text.vocabulary import Vocabulary
from paragen_core.training.optimizer import apply_gradient, build_optimizer

CENTRAL_MODELS = ("regions-hierarchical", "coherent")


def _seconds(work: Workload, device: torch.device, **sides: Callable[[], object]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(1 + work.rounds):
        for name, side in sides.items():
            start = time.perf_counter()
            side()
            if device.type == "cuda":
                torch.cuda.synchronize()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def _model(preset: str, work: Workload, device: torch.device) -> HierarchicalModel:
    torch.manual_seed(0)
    sizes = {"hidden_size": work.hidden_size, "pooled_size": work.pooled_size}
    config = cast(TrainConfig, preset_params(preset + PAPER_SUFFIX).train).model.model_copy(update=sizes)
    return HierarchicalModel(config, work.feature_size, work.vocabulary).to(device)


def necessary_flops(model: HierarchicalModel, regions: int, paragraphs: Paragraphs) -> int:
    """The least that a step must multiply: no padding, no zero state, and no input projected twice."""
    images, sentences = len(paragraphs.mask), int(paragraphs.mask.sum())
    tokens, lengths = paragraphs.sentences.tokens, paragraphs.sentences.lengths
    steps = int(lengths.sum()) + sentences
    distinct = len(tokens[torch.arange(tokens.shape[1]) <= lengths[:, None]].unique())
    uses = {
        "sentence_rnn.rnn.weight_ih_l0": images,
        "sentence_rnn.rnn.weight_hh": sentences - images,
        "word_rnn.embedding": 0,
        "word_rnn.rnn.weight_ih_l0": sentences + distinct,
        "word_rnn.rnn.weight_ih": sentences + steps,
        "word_rnn": steps,
        "coherence": sentences - images,
        "": sentences,
    }
    matrices = {name: p.numel() for name, p in model.named_parameters() if p.dim() == 2}
    # Pooling passes no gradient to its input, and takes its own from one region a unit.
    pooling = 2 * matrices.pop("pooling.projection.weight") * images * (regions + 1)
    return pooling + 6 * sum(
        size * next(n for k, n in uses.items() if name.startswith(k)) for name, size in matrices.items()
    )


def training(preset: str, work: Workload, device: torch.device) -> dict[str, float]:
    ours = _model(preset, work, device)
    plain, config = copy.deepcopy(ours), OptimizerSection()
    optimizer, plain_optimizer = (
        build_optimizer([list(ours.parameters())], config),
        torch.optim.Adam(plain.parameters(), 1e-4),
    )
    images = Images.stack(work.images(work.batch_size), device)
    paragraphs = Paragraphs.stack(work.paragraphs(work.batch_size, 0), MAX_SENTENCES, MAX_WORDS)
    matrix = torch.randn(work.matrix_side, work.matrix_side, device=device)

    def backward(terms: dict[str, Tensor]) -> None:
        ((5 * terms["sentence"] + terms["word"]) / work.batch_size).backward()

    def our_step() -> None:
        backward(ours(images, paragraphs))
        apply_gradient(optimizer, config)

    def textbook_step() -> None:
        backward(textbook.losses(plain, images, paragraphs, MAX_SENTENCES, MAX_WORDS))
        plain_optimizer.step()
        plain_optimizer.zero_grad()

    times = _seconds(
        work,
        device,
        ours=our_step,
        textbook=textbook_step,
        gemm=lambda: product(matrix, matrix),
    )
    gemm_rate = 2 * work.matrix_side**3 / times["gemm"]
    return {
        "seconds": times["ours"],
        "textbook_seconds": times["textbook"],
        "vs_textbook": times["textbook"] / times["ours"],
        "gemm_gflops": gemm_rate / 1e9,
        "share_of_gemm": necessary_flops(ours, work.regions, paragraphs) / times["ours"] / gemm_rate,
    }


def decoding(preset: str, work: Workload, device: torch.device) -> dict[str, float]:
    """An untrained model never stops by itself, so both sides write six sentences of twelve words."""
    model, images = _model(preset, work, device).eval(), work.images(work.decoded_images)
    config = DecodingConfig(max_words=12, stop_threshold=1.0)
    writer = RecurrentWriter(model, Vocabulary([f"w{index}" for index in range(work.vocabulary)]), config)
    times = _seconds(
        work,
        device,
        ours=lambda: list(writer.write(images)),
        textbook=lambda: [
            textbook.decode(model, Images.stack([i], device), config) for i in images[: work.textbook_images]
        ],
    )
    ours, plain = len(images) / times["ours"], work.textbook_images / times["textbook"]
    return {"images_per_second": ours, "textbook_images_per_second": plain, "vs_textbook": ours / plain}


def reward(work: Workload, device: torch.device) -> dict[str, float]:
    samples, references = (
        [
            " ".join(str(word) for sentence in p for word in sentence)
            for p in work.paragraphs(work.scored_texts, seed)
        ]
        for seed in (1, 2)
    )
    scorer, found = OverlapScorer([[text] for text in references]), {}
    pair = {i: [text] for i, text in enumerate(references)}, {i: [text] for i, text in enumerate(samples)}

    def ours() -> None:
        scores = scorer(samples, range(len(samples)))
        found["ours"] = (
            np.array([scores[name] for name in ("cider", "bleu_1", "bleu_2", "bleu_3", "bleu_4")]) / 100
        )

    def stock() -> None:
        found["stock"] = np.array(
            [Cider().compute_score(*pair)[1], *Bleu().compute_score(*pair, verbose=0)[1]]
        )

    times = _seconds(work, device, ours=ours, stock=stock)
    difference = float(abs(found["ours"] - found["stock"]).max())
    return {
        "seconds": times["ours"],
        "vs_stock": times["stock"] / times["ours"],
        "largest_difference": difference,
    }


def measure_all(work: Workload, device: torch.device) -> dict[str, Any]:
    trained, decoded = {}, {}
    for preset in CENTRAL_MODELS:
        log.info(f"Timing {preset}")
        trained[preset], decoded[preset] = training(preset, work, device), decoding(preset, work, device)
    scored = reward(work, device)
    return {
        "device": torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"CPU, {torch.get_num_threads()} threads",
        "train_vs_textbook": min(figures["vs_textbook"] for figures in trained.values()),
        "train_share_of_gemm": trained["regions-hierarchical"]["share_of_gemm"],
        "decode_vs_textbook": min(figures["vs_textbook"] for figures in decoded.values()),
        "reward_vs_stock": scored["vs_stock"],
        "training": trained,
        "decoding": decoded,
        "reward": scored,
    }


def benchmark() -> dict[str, Any]:
    return measure_all(Workload(), best_device())
