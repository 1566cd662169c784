"""Real vision-language model folders of a few hundred kilobytes, built from their configs."""

import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from paragen_core.data.scenes import wording
from paragen_core.data.scenes.scene import Scene

SPECIAL = [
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
SIZES = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
VISION = SIZES | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8, "initializer_range": 0.1}


def tokenizer():
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    texts = [wording.paragraph(Scene.choose(rng := random.Random(n)), rng) for n in range(100)]
    trainer = trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=SPECIAL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([*texts, *["user: assistant: Yes No yes no"] * 50], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token="<pad>"
    )


def save_vlm(folder, architecture="idefics3"):
    torch.manual_seed(0)
    words = tokenizer()
    text = SIZES | {
        "vocab_size": len(words),
        "num_key_value_heads": 2,
        "initializer_range": 0.1,
        "pad_token_id": 2,
    }
    if architecture == "idefics3":
        config = transformers.Idefics3Config(
            vision_config=VISION,
            text_config=transformers.LlamaConfig(**text),
            image_token_id=3,
            pad_token_id=2,
        )
        images = transformers.Idefics3ImageProcessor(max_image_size={"longest_edge": 32})
        template = TEMPLATE.replace("ENDING", "<end_of_utterance>")
        processor = transformers.Idefics3Processor(images, words, image_seq_len=4, chat_template=template)
    else:
        vision = transformers.CLIPVisionConfig(**VISION)
        config = transformers.LlavaConfig(
            vision_config=vision,
            text_config=transformers.Qwen2Config(**text),
            image_token_index=3,
            vision_feature_layer=-1,
        )
        images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
        # Like LLaVA 1.5's, this template has no end token.
        processor = transformers.LlavaProcessor(
            images,
            words,
            patch_size=8,
            vision_feature_select_strategy="default",
            num_additional_image_tokens=1,
            chat_template=TEMPLATE.replace("ENDING", " "),
        )
    model = transformers.AutoModelForImageTextToText.from_config(config)
    # An adapter leaves this layer frozen, and it must be able to give a token nearly all the probability.
    torch.nn.init.normal_(model.lm_head.weight, std=0.25)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
