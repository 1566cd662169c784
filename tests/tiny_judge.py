"""A real OWL-ViT model folder of a few kilobytes, with random weights."""

import json
import string

import torch


def save_judge(folder):
    from transformers import CLIPTokenizer, OwlViTConfig, OwlViTForObjectDetection

    letters = string.ascii_lowercase + string.digits
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    sizes = {"hidden_size": 32, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    marks = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    config = OwlViTConfig(
        text_config={"vocab_size": len(tokens), "max_position_embeddings": 48, **marks, **sizes},
        vision_config={"image_size": 32, "patch_size": 8, **sizes},
        projection_dim=32,
    )
    torch.manual_seed(0)
    model = OwlViTForObjectDetection(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    model.save_pretrained(folder)
    CLIPTokenizer(vocab={token: index for index, token in enumerate(tokens)}, merges=[]).save_pretrained(
        folder
    )
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3})
    )
    return folder
