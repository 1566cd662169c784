"""Parameters of the extract stage."""

from collections.abc import Mapping
from typing import Any, Literal

from paragen_core.config.family_sections import ExtractSection
from paragen_core.config.section import Precision


class ExtractConfig(ExtractSection):
    implementation = "paragen_core.families.pretrained.encoder:TokenEncoder"
    # Neither pickles nor Python files, both of which can run code.
    network_files = (
        "config.json",
        "*_config.json",
        "chat_template.*",
        "tokenizer.json",
        "special_tokens_map.json",
        "added_tokens.json",
        "model*.safetensors*",
    )

    kind: str = "pretrained"
    """The family of models. A preset sets it."""
    model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    """A SmolVLM, Idefics3 or LLaVA model: its name on Hugging Face, or a local folder."""
    revision: str = "main"
    """The model's branch, tag or commit on the hub. A run records the commit."""
    precision: Precision | Literal["auto"] = "auto"
    """Of the frozen weights, in every stage. `auto` is bfloat16 where the hardware has it."""

    @property
    def network_keys(self) -> Mapping[str, tuple[str, str]]:
        return {"base": ("model", "revision")}

    def canonical(self) -> dict[str, Any]:
        return self.model_dump(exclude={"model", "revision"})
