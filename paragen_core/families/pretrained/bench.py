"""Fine-tuning and describing, beside transformers and peft as their documentation uses them.

Both sides have the same weights, precision, tile and batch. Stock starts from pixels at every step.
"""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from PIL import Image

from paragen_core.data.prepared import Text
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.drawing import draw
from paragen_core.data.scenes.scene import Scene
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.families.pretrained.config.generate import ChoosingConfig
from paragen_core.families.pretrained.config.train import AdapterConfig, TrainConfig
from paragen_core.families.pretrained.encoder import TokenEncoder
from paragen_core.families.pretrained.examples import example_of
from paragen_core.families.pretrained.language_model import LanguageModel, lora_config
from paragen_core.families.pretrained.objective import FineTuning
from paragen_core.families.pretrained.tuning import Tuning
from paragen_core.families.pretrained.writer import CheckedWriter
from paragen_core.features.store import Encoded
from paragen_core.features.subjects import Subject
from paragen_core.progress import log
from paragen_core.training.optimizer import apply_gradient, build_optimizer

_EPOCHS = 3
_TRAINING = TrainConfig()


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = time.perf_counter(), work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


class _Stock:
    def __init__(self, encoder: TokenEncoder) -> None:
        from transformers import AutoModelForImageTextToText

        self._base = base = encoder.base
        self._model: Any = AutoModelForImageTextToText.from_pretrained(base.folder, dtype=base.precision)
        self._model.to(base.device)

    def _inputs(self, pictures: Sequence[Image.Image], answers: Sequence[str] = ()) -> Any:
        base, prompt = self._base, {"type": "text", "text": _TRAINING.model.prompt}
        asked = [{"role": "user", "content": [{"type": "image"}, prompt]}]
        chats = [[*asked, {"role": "assistant", "content": [{"type": "text", "text": a}]}] for a in answers]
        texts = base.processor.apply_chat_template(
            chats or [asked] * len(pictures), add_generation_prompt=not chats
        )
        given = base.processor(
            text=texts,
            images=[[base.square(p)] for p in pictures],
            padding=True,
            return_tensors="pt",
            **base.one_tile,
        )
        return given.to(base.device, base.precision)

    def describe(self, pictures: Sequence[Image.Image], tokens: int) -> None:
        self._model.generate(
            **self._inputs(pictures), min_new_tokens=tokens, max_new_tokens=tokens, do_sample=False
        )

    def trainer(self, pictures: Sequence[Image.Image], texts: Sequence[str]) -> Callable[[], None]:
        from peft import get_peft_model

        decoder, adapter = set(self._model.get_decoder().modules()), AdapterConfig()
        layers = [
            n for n, m in self._model.named_modules() if m in decoder and isinstance(m, torch.nn.Linear)
        ]
        model = get_peft_model(self._model, lora_config(adapter, layers)).train()
        optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], fused=True)

        def step() -> None:
            given = self._inputs(pictures, texts)
            ignored = (given.input_ids == model.config.image_token_id) | (given.attention_mask == 0)
            with torch.autocast(
                self._base.device.type, enabled=self._base.precision != torch.float32, dtype=torch.bfloat16
            ):
                model(**given, labels=given.input_ids.masked_fill(ignored, -100)).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

        return step


def _trainer(encoder: TokenEncoder, encoded: Sequence[Encoded], texts: Sequence[str]) -> Callable[[], None]:
    model, tuning = LanguageModel(encoder.base), Tuning(model=_TRAINING.model)
    model.make_trainable(_TRAINING.model)
    objective = FineTuning(model, _TRAINING).to(encoder.device)
    optimizer = build_optimizer(objective.parameter_groups(), _TRAINING.optimizer)
    examples = [
        example_of(Text("", "", "train", "paragraph", t, None, None, None), model.chat, tuning, _TRAINING)
        for t in texts
    ]

    def step() -> None:
        terms = objective(examples, [one["tokens"].to(encoder.device) for one in encoded])
        (terms["sentence"] + terms["word"]).backward()
        apply_gradient(optimizer, _TRAINING.optimizer)

    return step


def benchmark(config: ExtractConfig | None = None, images: int = 16, words: int = 67) -> dict[str, Any]:
    """Seconds are for one image. Each side runs once, on a smaller input, before it is timed."""
    log.info("Timing the pretrained model")
    encoder, rng = TokenEncoder(config or ExtractConfig()), random.Random(0)
    scenes, stock = [Scene.choose(rng) for _ in range(images)], _Stock(encoder)
    pictures = [draw(scene, rng) for scene in scenes]
    # Two descriptions together are as long as a Stanford paragraph.
    texts = [f"{wording.paragraph(scene, rng)} {wording.paragraph(scene, rng)}" for scene in scenes]
    encoder([encoder.pixels(pictures[0])])
    encoding, encoded = _timed(lambda: encoder(list(map(encoder.pixels, pictures))))
    subjects = [Subject(one, None, (number,)) for number, one in enumerate(encoded)]
    checked = CheckedWriter.assembled(
        Tuning(model=_TRAINING.model),
        {},
        None,
        ChoosingConfig(target_words=words, stop_threshold=1.0),
        encoder.spec,
    )
    greedy = replace(
        checked, decoding=checked.decoding.model_copy(update={"candidates": 1}), checking_model=None
    )
    list(greedy.write(subjects[:1]))
    writing, paragraphs = _timed(lambda: list(greedy.write(subjects)))
    tokens = round(sum(len(greedy.model.chat.answer(paragraph)) for paragraph in paragraphs) / images)
    stock.describe(pictures[:1], 2)
    seconds = {
        "encoding": encoding / images,
        "greedy_paragraph": (encoding + writing) / images,
        "checked_paragraph": (encoding + _timed(lambda: list(checked.write(subjects)))[0]) / images,
        "stock_paragraph": _timed(lambda: stock.describe(pictures, tokens))[0] / images,
    }
    batch = slice(min(images, _TRAINING.batch_size))
    steps = {
        "step": _trainer(encoder, encoded[batch], texts[batch]),
        "stock_step": stock.trainer(pictures[batch], texts[batch]),
    }
    seconds |= {name: min(_timed(step)[0] for _ in range(3)) / batch.stop for name, step in steps.items()}
    return {
        "finetune_vs_stock": _EPOCHS
        * seconds["stock_step"]
        / (seconds["encoding"] + _EPOCHS * seconds["step"]),
        "retune_vs_stock": seconds["stock_step"] / seconds["step"],
        "describe_vs_stock": seconds["stock_paragraph"] / seconds["greedy_paragraph"],
        "checked_vs_stock": seconds["stock_paragraph"] / seconds["checked_paragraph"],
        "pretrained_seconds": seconds,
    }
