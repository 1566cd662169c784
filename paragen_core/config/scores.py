"""The scores that can choose an epoch. They need the references alone, since training sees no images."""

from typing import Literal

EpochScore = Literal[
    "bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider", "cider_no_length", "coverage"
]
