"""The plain versions that `paragen bench` times do the same work as the fast ones."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from samples import CPU, toy_examples, toy_model

from paragen_core.evaluation.overlap import OverlapScorer
from paragen_core.families.recurrent.bench import textbook
from paragen_core.families.recurrent.bench.measure import CENTRAL_MODELS, measure_all, necessary_flops
from paragen_core.families.recurrent.bench.workload import Workload
from paragen_core.families.recurrent.config.decoding import DecodingConfig
from paragen_core.families.recurrent.decoding.decoder import decode
from paragen_core.families.recurrent.equations.inputs import Images, Paragraphs


@pytest.mark.parametrize("preset", CENTRAL_MODELS)
def test_the_textbook_model_is_the_same_model(preset):
    model, (images, texts), config = (
        toy_model(f"{preset}-paper"),
        toy_examples(6),
        DecodingConfig(max_words=7),
    )
    batch = Images.stack(images, CPU), Paragraphs.stack(texts, 3, 5)
    torch.testing.assert_close(textbook.losses(model, *batch, 6, 30), model(*batch))
    assert [textbook.decode(model, Images.stack([i], CPU), config) for i in images] == decode(
        model, batch[0], config
    )


def texts(words, shortest):
    return st.lists(st.sampled_from(words), min_size=shortest, max_size=12).map(" ".join)


@given(
    st.lists(
        st.tuples(texts("abcxy", 0), st.lists(texts("abcd", 1), min_size=1, max_size=3)),
        min_size=2,
        max_size=6,
    )
)
def test_overlap_scores_are_pycocoevalcaps(pairs):
    samples, references = zip(*pairs, strict=True)
    ours = OverlapScorer(references)(samples[::-1], range(len(pairs))[::-1])
    given_pair = dict(enumerate(references)), {index: [text] for index, text in enumerate(samples)}
    stock = {f"bleu_{n}": s for n, s in enumerate(Bleu().compute_score(*given_pair, verbose=0)[1], 1)}
    stock |= {
        name: Cider(sigma=s).compute_score(*given_pair)[1]
        for name, s in (("cider", 6), ("cider_no_length", 1e9))
    }
    for name, expected in stock.items():
        assert ours[name][::-1] / 100 == pytest.approx(expected, abs=1e-9), name


def test_necessary_work_is_counted_as_by_hand():
    # One image of 2 regions, and one sentence of a word said twice: H 12, P 10, D 7, 20 words.
    sentence_rnn, topic, gates = 48 * 10 + 12, 12 * 10 + 10 * 10 + 10 * 12, 48 * 12
    word_rnn = gates * (3 + 4 + 3 + 3) + 3 * 12 * 20
    expected = 2 * 70 * 3 + 6 * (sentence_rnn + topic + word_rnn)
    assert (
        necessary_flops(toy_model("regions-hierarchical-paper"), 2, Paragraphs.stack([[[5, 5]]])) == expected
    )


def test_every_figure_is_measured():
    figures = measure_all(Workload(3, 8, 8, 8, 30, 2, 2, 1, 5, 16, 1), CPU)
    assert {"train_vs_textbook", "train_share_of_gemm", "decode_vs_textbook", "reward_vs_stock"} <= set(
        figures
    )
    assert figures["reward"]["largest_difference"] < 1e-9
