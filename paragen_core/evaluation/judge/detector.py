"""OWL-ViT in two halves: an image becomes boxes with vectors, once, and a phrase becomes a vector."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize

from paragen_core.config.evaluate import JudgeConfig
from paragen_core.devices import best_device, best_precision
from paragen_core.evaluation.judge.files import JUDGE_FILES, judge_folder
from paragen_core.evaluation.judge.pixel_colours import colour_map, colour_shares
from paragen_core.features.attention import patch_attention
from paragen_core.features.hub import model_digest, used_files
from paragen_core.features.store import Encoded
from paragen_core.files import read_json, value_digest

_VERSION = 1
"""Part of the cache's key. Raise it with any change to what is stored of an image."""
# The other boxes hardly ever win a query, and would triple the cache.
_KEPT_BOXES = 192
_PHRASES_AT_ONCE = 256


class Detector:
    def __init__(self, config: JudgeConfig) -> None:
        self._folder = judge_folder(config)
        self.identity = value_digest(["judge", _VERSION, model_digest(self._folder, JUDGE_FILES)])[:24]
        self._side = read_json(self._folder / "config.json")["vision_config"].get("image_size", 768)
        self._processing = read_json(self._folder / "preprocessor_config.json")
        self._device = best_device()
        self._precision = best_precision(self._device)

    @property
    def files(self) -> list[Path]:
        return used_files(self._folder, JUDGE_FILES)

    @cached_property
    def _model(self) -> Any:
        from transformers import OwlViTForObjectDetection
        from transformers.utils import logging

        logging.disable_progress_bar()
        attention = {"vision_config": patch_attention(self._device, self._precision), "text_config": "sdpa"}
        model: Any = OwlViTForObjectDetection.from_pretrained(
            self._folder, dtype=torch.float32, attn_implementation=attention
        )
        # The small heads stay in float32, since logits are differences of their outputs.
        model.owlvit.to(self._precision)
        return model.to(self._device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self._folder)

    def pixels(self, image: Image.Image) -> tuple[Tensor, Tensor]:
        resized = torch.from_numpy(np.array(image.resize((self._side,) * 2, Image.Resampling.BICUBIC)))
        mean, spread = (torch.tensor(self._processing[key]) for key in ("image_mean", "image_std"))
        return ((resized / 255 - mean) / spread).permute(2, 0, 1), colour_map(image)

    @torch.inference_mode()
    def __call__(self, pixels: Sequence[tuple[Tensor, Tensor]]) -> list[Encoded]:
        model, tower, head = self._model, self._model.owlvit.vision_model, self._model.class_head
        sights = []
        # On a CPU, one image at a time stays in the processor's cache.
        for batch in batched(pixels, 1 if self._device.type == "cpu" else len(pixels)):
            values = torch.stack([values for values, _ in batch]).to(self._device, self._precision)
            hidden = tower.post_layernorm(tower(pixel_values=values).last_hidden_state).float()
            merged = model.layer_norm(hidden[:, 1:] * hidden[:, :1])
            outputs = (
                head.dense0(merged),
                head.logit_shift(merged)[..., 0],
                head.elu(head.logit_scale(merged))[..., 0] + 1,
                (model.box_head(merged) + model.box_bias).sigmoid(),
            )
            for index, (_, colours) in enumerate(batch):
                vectors, shift, scale, boxes = (output[index].cpu() for output in outputs)
                sights.append(sight_of(vectors, shift, scale, boxes, colours))
        return sights

    @torch.inference_mode()
    def vectors(self, phrases: Sequence[str]) -> Tensor:
        """[phrases, features], of length one."""
        model = self._model.owlvit
        longest = model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(list(phrases), truncation=True, max_length=longest).input_ids
        found = torch.empty(len(phrases), model.config.projection_dim)
        # Phrases of one length need no padding.
        for length in set(map(len, tokens)):
            for rows in batched(
                (row for row, ids in enumerate(tokens) if len(ids) == length), _PHRASES_AT_ONCE
            ):
                ids = torch.tensor([tokens[row] for row in rows], device=self._device)
                found[list(rows)] = (
                    model.text_projection(model.text_model(input_ids=ids).pooler_output).float().cpu()
                )
        return normalize(found, dim=1)


def sight_of(vectors: Tensor, shift: Tensor, scale: Tensor, boxes: Tensor, colours: Tensor) -> Encoded:
    """All that is kept of an image. A box's logit for a phrase is (cosine + shift) * scale."""
    kept = (shift * scale).topk(min(_KEPT_BOXES, len(boxes))).indices
    return {
        "vectors": normalize(vectors[kept], dim=1).half(),
        "shift": shift[kept],
        "scale": scale[kept],
        "inside": colour_shares(colours, boxes[kept], 0.8),
        "around": colour_shares(colours, boxes[kept], 1.6),
    }
