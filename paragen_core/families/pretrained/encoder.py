"""From pictures to the tokens that the language model reads. This part is frozen, so they are cached."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from paragen_core.families.pretrained.base_model import BaseModel
from paragen_core.families.pretrained.config.extract import ExtractConfig
from paragen_core.features.cpu import prepack, side_by_side
from paragen_core.features.encoder import Encoder
from paragen_core.features.store import Encoded


class TokenEncoder(Encoder[ExtractConfig]):
    def __init__(self, config: ExtractConfig) -> None:
        super().__init__(config)
        self.base = BaseModel(self.folders["base"], self.config)
        # Here, because transformers' lazy imports fail when several threads make them at once.
        self._images = self.base.processor.image_processor

    @cached_property
    def _model(self) -> Any:
        model = self.base.load().to(self.device)
        prepack(model.get_encoder(modality="image"))
        return model

    @property
    def summary(self) -> dict[str, Any]:
        return {"precision": str(self.base.precision).removeprefix("torch.")}

    def pixels(self, image: Image.Image) -> Tensor:
        given = self._images([self.base.square(image)], return_tensors="pt", **self.base.one_tile)
        return given["pixel_values"].to(self.base.precision)  # type: ignore[no-any-return]

    def __call__(self, pixels: Sequence[Tensor]) -> list[Encoded]:
        model = self._model

        @torch.no_grad()
        def encode(some: Tensor) -> Tensor:
            return torch.stack(list(model.get_image_features(pixel_values=some).pooler_output)).cpu()

        # On a CPU one image fills the caches, and alone its tokens cannot depend on its batch.
        parts = pixels if self.device.type == "cpu" else [torch.cat(list(pixels)).to(self.device)]
        return [{"tokens": tokens} for some in side_by_side(encode, parts) for tokens in some]
