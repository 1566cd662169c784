"""The shape of a model."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from paragen_core.config.coupling import CouplingConfig
from paragen_core.config.section import Section


class WordModelShape(Section):
    """What a pretrained word model must share with the model that it is transferred to."""

    cell: Literal["gru", "lstm"] = "gru"
    """The recurrent cell of the sentence RNN and the word RNN."""
    hidden_size: PositiveInt = 512
    """H: the size of both RNNs and of the word embeddings."""
    word_layers: PositiveInt = 2
    """Layers of the word RNN."""


class ModelConfig(WordModelShape):
    flat: bool = False
    """One word RNN writes the whole paragraph, with no sentence RNN. Needs `coupling: null`."""
    whole_image: bool = False
    """See only the largest region, which in a grid with a side of 1 is the whole image."""
    pooled_size: PositiveInt = 1024
    """P: the size of the pooled image vector."""
    region_positions: bool = False
    """Also tell the model where each region lies. Not in the papers."""
    topic_every_word: bool = False
    """Also add the topic to every word's embedding, so that the word RNN need not remember it.
    Not in the papers."""
    topic_scale: PositiveFloat | None = 0.5
    """With `topic_every_word`: the root mean square of every topic, and of the first embeddings.
    `null` leaves topics free, and without a coupling unit they then grow until they drown the words."""
    region_attention: bool = False
    """Each word is chosen after a look at the regions."""
    stars: bool = False
    """Also read a rating of one to five stars. Every training text must have one."""
    latent: bool = False
    """A conditional VAE: a random vector z varies the paragraph. Not for a flat model."""
    latent_size: PositiveInt | None = None
    """Of z. `null` is H."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """Dropout on the pooled vector and on the word RNN's output."""
    coupling: CouplingConfig | None = CouplingConfig()
    """Chatterjee and Schwing's coupling unit. `null` gives Krause's model."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.flat and (self.coupling or self.latent):
            raise ValueError("a flat model has no sentence RNN; set coupling to null and latent to false")
        return self

    @property
    def word_model(self) -> WordModelShape:
        return WordModelShape(**self.model_dump(include=set(WordModelShape.model_fields)))
