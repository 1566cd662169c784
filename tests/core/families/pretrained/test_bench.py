import pytest
from tiny_vlms import save_vlm

from paragen_core.families.pretrained.bench import benchmark
from paragen_core.families.pretrained.config.extract import ExtractConfig


def test_the_ratios_follow_from_the_seconds_of_both_sides(tmp_path):
    figures = benchmark(ExtractConfig(model=str(save_vlm(tmp_path)), precision="float32"), images=2, words=3)
    seconds = figures["pretrained_seconds"]
    assert figures["retune_vs_stock"] == pytest.approx(seconds["stock_step"] / seconds["step"])
    assert figures["finetune_vs_stock"] < figures["retune_vs_stock"]
    assert seconds["greedy_paragraph"] > seconds["encoding"] > 0
