"""A fine-tuned model as stock transformers loads and decodes it."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from string import Template
from typing import Any

from PIL import Image

from paragen_core.devices import best_device
from paragen_core.errors import UserError
from paragen_core.families.pretrained.base_model import BaseModel
from paragen_core.families.pretrained.tuning import Tuning, base_of
from paragen_core.families.pretrained.writer import CheckedWriter
from paragen_core.features.spec import EncoderSpec

_IMAGES_AT_ONCE = 16
_MOST_TOKENS_A_WORD = 3
_NEVER_REPEATED = 5
"""Tokens in a row. Greedy decoding loops without this."""
_PRESSURE_TO_END = 1.02
_CARD = Template("""\
---
library_name: transformers
pipeline_tag: image-text-to-text
${origin}tags: [paragen]
---

# A model that writes a paragraph about an image

It is $base, fine-tuned with paragen. That model's licence applies, and so do the terms of the training data.
It can name things that an image does not show, and it can repeat passages of its training texts.

## Use

It needs transformers $version or later, torch, torchvision and Pillow$needs.

```python
from PIL import Image, ImageOps
from transformers import AutoModelForImageTextToText, AutoProcessor

folder, image = ".", ImageOps.exif_transpose(Image.open("photo.jpg")).convert("RGB")
prompt = $prompt
processor = AutoProcessor.from_pretrained(folder)
model = AutoModelForImageTextToText.from_pretrained(folder)

content = [{"type": "image", "image": image}, {"type": "text", "text": prompt}]
inputs = processor.apply_chat_template(
    [{"role": "user", "content": content}],
    add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt",
).to(model.device, model.dtype)
tokens = model.generate(**inputs)[0, inputs["input_ids"].shape[1] :]
print(processor.decode(tokens, skip_special_tokens=True).strip())
```

Keep the prompt, which is also in `prompt.txt`: the model was trained with no other. The processor makes one
square tile of each image, as in training. `generation_config.json` takes the likeliest token each time, and
never repeats $repeats in a row. paragen itself chooses among candidates for each sentence, and checks them
against the image. None of that happens here, so the paragraphs and their scores differ from paragen's.
""")


@dataclass(frozen=True)
class StockModel:
    folder: Path
    tuning: Tuning
    card: str

    def write(self, images: Iterable[tuple[Image.Image, int | None]]) -> Iterator[str]:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        processor = AutoProcessor.from_pretrained(self.folder)
        model: Any = AutoModelForImageTextToText.from_pretrained(self.folder)
        model.to(best_device())
        for batch in batched(images, _IMAGES_AT_ONCE):
            contents = [
                [{"type": "image", "image": image}, {"type": "text", "text": self.tuning.prompt(stars)}]
                for image, stars in batch
            ]
            inputs = processor.apply_chat_template(
                [[{"role": "user", "content": content}] for content in contents],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                processor_kwargs={"padding": True, "padding_side": "left"},
            ).to(model.device, model.dtype)
            tokens = model.generate(**inputs)[:, inputs["input_ids"].shape[1] :]
            yield from (text.strip() for text in processor.batch_decode(tokens, skip_special_tokens=True))


def export(writer: CheckedWriter, encoder: EncoderSpec, folder: Path) -> StockModel:
    base, tuning = base_of(encoder), writer.tuning
    if not tuning.trained:
        raise UserError(
            "This model is not fine-tuned, so there is nothing to export. Train it: --preset best"
        )
    if tuning.model.coupling:
        raise UserError(
            "Stock transformers cannot run this model's topics. Train with --preset best to export."
        )
    model = base.load()
    model.get_decoder().load_state_dict(writer.model.decoder.state_dict())
    model.get_output_embeddings().load_state_dict(writer.model.head.state_dict())
    model.generation_config = _generation(writer, base)
    model.save_pretrained(folder)
    _with_one_tile(base).save_pretrained(folder)
    prompt = tuning.model.rating_prompt if tuning.model.stars else tuning.model.prompt
    (folder / "prompt.txt").write_text(prompt, encoding="utf-8")
    return StockModel(folder, tuning, _card(base, tuning, prompt))


def _with_one_tile(base: BaseModel) -> Any:
    """Squashes an image as `BaseModel.square` does."""
    processor, side = copy.deepcopy(base.processor), base.settings.vision_config.image_size
    if base.one_tile:  # these make each tile a square anyway
        changes = base.one_tile | {"do_resize": False}
    else:
        changes = {"size": {"height": side, "width": side}, "do_center_crop": False, "do_pad": False}
    for name, value in (changes | {"resample": Image.Resampling.BICUBIC}).items():
        setattr(processor.image_processor, name, value)
    return processor


def _generation(writer: CheckedWriter, base: BaseModel) -> Any:
    from transformers import GenerationConfig

    chat, decoding = writer.model.chat, writer.decoding
    words = writer.tuning.favoured_words if decoding.target_words == "auto" else decoding.target_words
    # A word is about a token only in English. The end is likeliest after a sentence, so it comes there.
    pressure = (words, _PRESSURE_TO_END) if words and writer.tuning.english else None
    padding = base.processor.tokenizer.pad_token_id
    return GenerationConfig(
        do_sample=False,
        min_new_tokens=2,
        max_new_tokens=_MOST_TOKENS_A_WORD * decoding.max_words * decoding.max_sentences,
        no_repeat_ngram_size=_NEVER_REPEATED,
        exponential_decay_length_penalty=pressure,
        suppress_tokens=[token for token in chat.special if token != chat.end],
        eos_token_id=chat.end,
        pad_token_id=chat.end if padding is None else padding,
    )


def _card(base: BaseModel, tuning: Tuning, prompt: str) -> str:
    import transformers

    is_public = not Path(base.name).is_dir()
    rating = f'.replace("{{stars}}", "{tuning.usual_stars}")  # a rating from 1 to 5'
    return _CARD.substitute(
        origin=f"base_model: {base.name}\n" * is_public,
        base=f"`{base.name}` (commit {base.folder.name})"
        if is_public
        else f"a {base.settings.model_type} model",
        version=transformers.__version__,
        needs=", and num2words" * (base.settings.model_type == "smolvlm"),
        prompt=repr(prompt) + rating * tuning.model.stars,
        repeats=f"{_NEVER_REPEATED} tokens",
    )
