"""How long a run will take, from the model's size and this machine's speed at multiplying."""

import time
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from paragen_core.data.prepared import Prepared
from paragen_core.families.pretrained.base_model import BaseModel
from paragen_core.families.pretrained.chat import Chat
from paragen_core.families.pretrained.encoder import TokenEncoder
from paragen_core.features.store import FeatureStore

_SHARE_OF_PEAK = {"encoding": 0.75, "training": 0.5, "writing": 0.3}
"""Measured on a CPU. A GPU falls further short of its peak."""
_TOKENS_A_QUESTION = 5
"""For each token of the paragraph, checking reads about this many."""


def _operations_a_second(base: BaseModel) -> float:
    matrix = torch.randn(1024, 1024, dtype=base.precision, device=base.device)
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * 1024**3 / min(seconds)


def _operations_a_token(settings: Any, matrices: int, seen: float) -> float:
    width = settings.hidden_size
    return float(
        2
        * settings.num_hidden_layers
        * width
        * (4 * width + matrices * settings.intermediate_size + 2 * seen)
    )


def seconds_by_step(params: Any, prepared: Prepared, cache_folder: Path) -> dict[str, float]:
    encoder = TokenEncoder(params.extract)
    base, cache = encoder.base, FeatureStore(cache_folder / encoder.spec.identity)
    chat, texts, generate = Chat(base), prepared.texts("train"), params.generate
    vision, language = base.settings.vision_config, base.settings.get_text_config()
    patches, prompt = (vision.image_size // vision.patch_size) ** 2, len(chat.opening) + 16
    answer = min(params.train.max_tokens, fmean(len(chat.answer(text.text)) for text in texts[:200]))
    token = _operations_a_token(language, 3, prompt + answer)
    new = sum(not cache.path(picture.digest).exists() for picture in prepared.pictures.values())
    scored = sum(len(prepared.items(split)) for split in generate.splits)
    read = prompt + answer * generate.candidates + generate.checked * (prompt + answer * _TOKENS_A_QUESTION)
    operations = {
        "encoding": new * patches * _operations_a_token(vision, 2, patches),
        "training": 2
        * params.train.epochs
        * params.train.repeats_for(len(texts))
        * len(texts)
        * (prompt + answer)
        * token,
        "writing": scored * read * token,
    }
    peak = _operations_a_second(base)
    return {step: count / peak / _SHARE_OF_PEAK[step] for step, count in operations.items()}
