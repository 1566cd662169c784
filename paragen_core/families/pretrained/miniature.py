"""Vision-language models that need no download: built from their configs, with random weights."""

import random
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from paragen_core.config.params import Params
from paragen_core.data.scenes import wording
from paragen_core.data.scenes.scene import Scene
from paragen_core.families.pretrained.config.extract import ExtractConfig

_SPECIAL = [
    "<s>",
    "</s>",
    "<pad>",
    "<image>",
    "<fake_token_around_image>",
    "<global-img>",
    "<end_of_utterance>",
]
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else ' ' + part.text }}{% endfor %}ENDING{% endfor %}"
    "{{ 'assistant:' if add_generation_prompt }}"
)
Sizes = dict[str, Any]


def _layers(count: int, width: int, inner: int, heads: int, **others: float) -> Sizes:
    return {
        "num_hidden_layers": count,
        "hidden_size": width,
        "intermediate_size": inner,
        "num_attention_heads": heads,
        **others,
    }


TINY_VISION = _layers(1, 64, 128, 4, image_size=32, patch_size=8, initializer_range=0.1)
TINY_TEXT = _layers(2, 64, 128, 4, num_key_value_heads=2, initializer_range=0.1)
_SMOLVLM_VISION = _layers(12, 768, 3072, 12, image_size=512, patch_size=16)
_SMOLVLM_TEXT = _layers(30, 576, 1536, 9, num_key_value_heads=3, vocab_size=49280)


def tokenizer() -> Any:
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    texts = [wording.paragraph(Scene.choose(rng := random.Random(n)), rng) for n in range(100)]
    trainer = trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=_SPECIAL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([*texts, *["user: assistant: Yes No yes no"] * 50], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token="<pad>"
    )


def save_random(folder: Path, config: Any, processor: Any) -> Path:
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config)
    # An adapter leaves this layer frozen, and it must be able to give a token nearly all the probability.
    torch.nn.init.normal_(model.lm_head.weight, std=0.25)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def save_idefics3(folder: Path, vision: Sizes = TINY_VISION, text: Sizes = TINY_TEXT, scale: int = 2) -> Path:
    """`scale` patches along each side make one token."""
    words, side = tokenizer(), vision["image_size"]
    padding: Sizes = {"pad_token_id": 2}
    language = transformers.LlamaConfig(**{"vocab_size": len(words), **padding, **text})
    config = transformers.Idefics3Config(
        vision_config=vision, text_config=language, image_token_id=3, scale_factor=scale, **padding
    )
    processor = transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessor(max_image_size={"longest_edge": side}),
        words,
        image_seq_len=(side // vision["patch_size"] // scale) ** 2,
        chat_template=TEMPLATE.replace("ENDING", "<end_of_utterance>"),
    )
    return save_random(folder, config, processor)


def miniature(params: Params, folder: Path) -> dict[str, Any]:
    return {
        "extract.model": str(folder if folder.exists() else save_idefics3(folder)),
        "train.epochs": min(1, params.train.epochs),
        "train.min_examples": 1,
        "extract.precision": "float32",
    }


def benchmark_offline() -> dict[str, Any]:
    """At the default model's size."""
    from paragen_core.families.pretrained.bench import benchmark

    with tempfile.TemporaryDirectory() as folder:
        save_idefics3(Path(folder), _SMOLVLM_VISION, _SMOLVLM_TEXT, scale=4)
        return benchmark(ExtractConfig(model=folder))
