"""The text half of the model, on tokens that are packed into one row, so that no work goes to padding.

transformers computes each layer. Which token sees which is left to the `attend` that a call is given.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from paragen_core.families.pretrained.base_model import BaseModel
from paragen_core.families.pretrained.chat import Chat
from paragen_core.families.pretrained.config.train import AdapterConfig, ModelConfig
from paragen_core.families.pretrained.topics import Steer, Topics

Attend = Callable[[int, Tensor, Tensor, Tensor, float], Tensor]
"""From a layer's number, its queries, keys and values [tokens, heads, size] and scale, to its output."""


def _packed(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    scaling: float,
    attend: Attend,
    count: int,
    **_: Any,
) -> tuple[Tensor, None]:
    q, k, v = (states[0, :, :count].transpose(0, 1) for states in (query, key, value))
    return _padded(attend(module.layer_idx, q, k, v, scaling), query.shape[2])[None], None


def _padded(rows: Tensor, count: int) -> Tensor:
    return (
        rows if len(rows) == count else torch.cat([rows, rows.new_zeros(count - len(rows), *rows.shape[1:])])
    )


def _rounded(rows: int) -> int:
    """oneDNN builds and keeps a kernel for each shape, so there must be few."""
    return rows + -rows % max(4, 1 << max(0, rows.bit_length() - 5))


def lora_config(adapter: AdapterConfig, layers: list[str]) -> Any:
    from peft import LoraConfig

    return LoraConfig(r=adapter.rank, lora_alpha=adapter.alpha, target_modules=layers)  # type: ignore[arg-type]


class LanguageModel(nn.Module):
    def __init__(self, base: BaseModel) -> None:
        from transformers import AttentionInterface

        super().__init__()
        AttentionInterface.register("packed", _packed)
        whole = base.load("packed")
        self.decoder, self.head = whole.get_decoder(), whole.get_output_embeddings()
        self.topics: Topics | None = None
        self.chat, self.precision = Chat(base), base.precision
        settings, size = self.decoder.config, self.decoder.layers[0].self_attn.head_dim
        self.key_shape: tuple[int, int, int] = (
            settings.num_hidden_layers,
            settings.num_key_value_heads,
            size,
        )

    @property
    def device(self) -> torch.device:
        return self.head.weight.device  # type: ignore[no-any-return]

    @property
    def bytes_a_token(self) -> int:
        """Of the keys and values that are kept while writing."""
        return 2 * self.precision.itemsize * math.prod(self.key_shape)

    def make_trainable(self, config: ModelConfig) -> None:
        """What is trained is float32."""
        if not config.adapter:
            self.float().requires_grad_()
        self._add_parts(config)

    def _add_parts(self, config: ModelConfig) -> None:
        if config.adapter:
            self._adapt(config.adapter)
        if config.coupling:
            self.topics = Topics(config.coupling, self.head.in_features)

    def _adapt(self, adapter: AdapterConfig) -> None:
        from peft import get_peft_model

        layers = [name for name, layer in self.decoder.named_modules() if isinstance(layer, nn.Linear)]
        self.decoder = get_peft_model(self.decoder, lora_config(adapter, layers))
        for layer in self.decoder.modules():
            # Autocast wants the inputs as they are, and peft would widen each one first.
            if hasattr(layer, "lora_A"):
                layer.cast_input_dtype_enabled = False

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def take_in(self, config: ModelConfig, weights: dict[str, Tensor]) -> None:
        """Merges trained weights into the frozen ones, so that writing pays nothing for an adapter."""
        self._add_parts(config)
        assert not self.load_state_dict(weights, strict=False).unexpected_keys
        if config.adapter:
            self.decoder = self.decoder.merge_and_unload()
        self.eval().requires_grad_(False)

    def forward(
        self,
        tokens: Tensor,
        pictures: Sequence[Tensor],
        positions: Tensor,
        attend: Attend,
        steer: Steer | None = None,
    ) -> Tensor:
        """Each token's last state. `pictures` fill the places of the image tokens, in order."""
        tokens, rows = tokens.to(self.device), _rounded(len(tokens))
        inputs = self.decoder.get_input_embeddings()(tokens)
        if pictures:
            inputs = inputs.index_put(
                (tokens == self.chat.image_token,), torch.cat(list(pictures)).to(inputs)
            )
        with self._autocast(), self._steered(steer):
            states: Tensor = self.decoder(
                inputs_embeds=_padded(inputs, rows)[None],
                position_ids=_padded(positions.to(self.device), rows)[None],
                use_cache=False,
                attend=attend,
                count=len(tokens),
            ).last_hidden_state
        return states[0, : len(tokens)]

    def logits(self, states: Tensor) -> Tensor:
        with self._autocast():
            logits: Tensor = self.head(_padded(states, _rounded(len(states))))
        return logits[: len(states), : self.chat.vocabulary_size].float()

    def _steered(self, steer: Steer | None) -> AbstractContextManager[Any]:
        if steer is None:
            return nullcontext()
        middle = self.decoder.layers[len(self.decoder.layers) // 2]
        hook: RemovableHandle = middle.register_forward_pre_hook(lambda _, given: steer(given[0][0])[None])
        return hook

    def _autocast(self) -> AbstractContextManager[None]:
        mixed = self.precision != torch.float32 and self._is_trainable()
        return torch.autocast(self.device.type, self.precision, enabled=mixed)

    def _is_trainable(self) -> bool:
        return hasattr(self.decoder, "peft_config") or self.head.weight.requires_grad
