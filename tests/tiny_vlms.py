"""Real vision-language model folders of a few hundred kilobytes, built from their configs."""

import transformers

from paragen_core.families.pretrained import miniature


def save_vlm(folder, architecture="idefics3"):
    if architecture == "idefics3":
        return miniature.save_idefics3(folder)
    words = miniature.tokenizer()
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(**miniature.TINY_VISION),
        text_config=transformers.Qwen2Config(**miniature.TINY_TEXT, vocab_size=len(words), pad_token_id=2),
        image_token_index=3,
        vision_feature_layer=-1,
    )
    # Like LLaVA 1.5's, this template has no end token.
    processor = transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        words,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=miniature.TEMPLATE.replace("ENDING", " "),
    )
    return miniature.save_random(folder, config, processor)
