"""The pretrained model's own files: what is supported, and how it is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image
from safetensors import SafetensorError

from paragen_core.devices import best_device, precision_named
from paragen_core.errors import UserError
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.features.attention import patch_attention

_TILING = ("idefics3", "smolvlm")
_SUPPORTED = (*_TILING, "llava")
# Each token sees all before it, and has one position. Others have windows, or positions in two dimensions.
_LANGUAGE_MODELS = ("llama", "qwen2", "qwen3")


class BaseModel:
    def __init__(self, folder: Path, config: ExtractConfig) -> None:
        self.folder, self.name, self.device = folder, config.model, best_device()
        self.precision = precision_named(config.precision, self.device)

    @cached_property
    def settings(self) -> Any:
        with self._loading() as transformers:
            settings = transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        language = settings.get_text_config().model_type
        if settings.model_type not in _SUPPORTED or language not in _LANGUAGE_MODELS:
            raise UserError(
                f"extract.model: {self.name} is a {settings.model_type} model, with {language} for text. "
                "Use SmolVLM, Idefics3, or LLaVA on Llama or Qwen."
            )
        return settings

    @cached_property
    def processor(self) -> Any:
        _ = self.settings
        with self._loading() as transformers:
            processor = transformers.AutoProcessor.from_pretrained(self.folder, trust_remote_code=False)
        if not getattr(processor, "chat_template", None):
            raise UserError(
                f"extract.model: {self.name} has no chat template. Use its instruction-tuned form."
            )
        return processor

    @property
    def one_tile(self) -> dict[str, Any]:
        """What the processor must be told, so that an image is one square of the encoder's own size."""
        tiled = {
            "do_image_splitting": False,
            "size": {"longest_edge": self.settings.vision_config.image_size},
        }
        return tiled if self.settings.model_type in _TILING else {}

    def square(self, image: Image.Image) -> Image.Image:
        """Squashed, so that nothing is cropped away."""
        return image.resize((self.settings.vision_config.image_size,) * 2, Image.Resampling.BICUBIC)

    def load(self, text_attention: str = "sdpa") -> Any:
        """A new, frozen copy on the CPU."""
        attention = {
            "vision_config": patch_attention(self.device, self.precision),
            "text_config": text_attention,
        }
        _ = self.settings
        with self._loading() as transformers:
            model, report = transformers.AutoModelForImageTextToText.from_pretrained(
                self.folder,
                dtype=self.precision,
                attn_implementation=attention,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if report["missing_keys"]:
            raise UserError(
                f"extract.model: {self.name} lacks weights, such as {min(report['missing_keys'])}."
            )
        return model.eval().requires_grad_(False)

    @contextmanager
    def _loading(self) -> Iterator[Any]:
        import num2words  # noqa: F401  (SmolVLM2's processor needs it, so nodes and servers must have it)
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError, SafetensorError) as error:
            reason = str(error).strip().splitlines()[0]
            raise UserError(
                f"extract.model: {self.name} cannot be loaded, and no code of its own is run: {reason}"
            ) from error
